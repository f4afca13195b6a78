#ifndef SRC_OPTIONS_LOADER_OPTIONS_H
#define SRC_OPTIONS_LOADER_OPTIONS_H

#include "src/options/options.h"

extern const struct option_info loader_option_table[];

#endif
