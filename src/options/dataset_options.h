/* The options that act on a dataset as a whole. */
#ifndef SRC_OPTIONS_DATASET_OPTIONS_H
#define SRC_OPTIONS_DATASET_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info whole_option_table[];

#endif
