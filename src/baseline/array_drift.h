/* Compares the statistics of arrays, tables, images and Go. */
#ifndef SRC_BASELINE_ARRAY_DRIFT_H
#define SRC_BASELINE_ARRAY_DRIFT_H

#include "src/baseline/comparison.h"

void compare_arrays(const struct comparison *comparison, struct json_pair stats);

#endif
