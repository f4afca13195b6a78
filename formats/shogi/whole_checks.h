/* The faults of a whole file or dataset, each given once and by its cause. */
#ifndef FORMATS_SHOGI_WHOLE_CHECKS_H
#define FORMATS_SHOGI_WHOLE_CHECKS_H

#include "formats/format.h"

void shogi_check_whole(const struct whole_check *whole_check);
bool shogi_diagnose(const void *opaque, struct buffer *out);

#endif
