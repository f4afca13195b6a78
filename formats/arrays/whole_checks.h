/* The rules on an input or a dataset as a whole. */
#ifndef FORMATS_ARRAYS_WHOLE_CHECKS_H
#define FORMATS_ARRAYS_WHOLE_CHECKS_H

#include "formats/arrays/stats.h"

/* Of one input: its fields, beside the options and the inputs before it. */
void judge_fields(const struct judgement *judgement);
/* Of all inputs: their labels, masks and class names. */
void judge_classes(const struct judgement *judgement);

/* The lowest of a few labels that lie far beyond the rest, where nothing says how many classes
 * there are; or 0. */
uint64_t find_first_outlier(const struct group_stats *total, const struct dataset *dataset);

#endif
