/* The rules on an input or a dataset as a whole. */
#ifndef FORMATS_ARRAYS_WHOLE_CHECKS_H
#define FORMATS_ARRAYS_WHOLE_CHECKS_H

#include "formats/arrays/stats.h"

/* Of one input: its fields, beside the options and the inputs before it. */
void check_fields(const struct whole_check *whole_check);
/* Of all inputs: their labels, masks and class names. */
void check_classes(const struct whole_check *whole_check);

/* The lowest of a few labels that lie far beyond the rest, where nothing says how many classes
 * there are; or 0. */
uint64_t find_first_outlier(const struct group_stats *total, const struct dataset *dataset);

#endif
