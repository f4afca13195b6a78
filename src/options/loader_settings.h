/* The options that only the loader has. Zero is the default of every member. */
#ifndef SRC_OPTIONS_LOADER_SETTINGS_H
#define SRC_OPTIONS_LOADER_SETTINGS_H

#include "formats/format.h"

struct loader_options {
    uint64_t rank, world_size;
    const struct family *featured; /* Whose features are wanted, or NULL. */
    bool wants_policy_alone;
};

#endif
