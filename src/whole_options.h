/* The options that act on a dataset as a whole. */
#ifndef SRC_WHOLE_OPTIONS_H
#define SRC_WHOLE_OPTIONS_H

#include "src/options.h"

extern const struct option_info whole_option_table[];

#endif
