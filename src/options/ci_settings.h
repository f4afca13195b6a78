/* What the options of the CI gate say. Zero is the default of every member. */
#ifndef SRC_OPTIONS_CI_SETTINGS_H
#define SRC_OPTIONS_CI_SETTINGS_H

#include "base/buffer.h"
#include "src/options/measures.h"

struct ci_options {
    char *baseline, *junit;
    struct thresholds thresholds;
    uint64_t min_records;
    struct buffer config_paths; /* Strings. */
    struct buffer settings;     /* Those of the files and those given outright; see config.h. */
};

#endif
