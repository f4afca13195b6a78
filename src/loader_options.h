#ifndef SRC_LOADER_OPTIONS_TABLE_H
#define SRC_LOADER_OPTIONS_TABLE_H

#include "src/options.h"

extern const struct option_info loader_option_table[];

#endif
