/* The options that act on a dataset as a whole. Zero is the default of every member. */
#ifndef SRC_OPTIONS_DATASET_SETTINGS_H
#define SRC_OPTIONS_DATASET_SETTINGS_H

#include "base/buffer.h"
#include "formats/common/splits.h"

#define DEFAULT_MEMORY GIB

/* A side is one of the outputs of --split, such as train or val. */
struct side {
    struct split_name name;
    double bound; /* The sum of its share and those of the earlier sides. */
};

struct dataset_options {
    enum {
        DEDUPE_NOTHING,
        DEDUPE_RECORDS,
        DEDUPE_INPUTS,
    } dedupe;
    bool averages; /* With DEDUPE_INPUTS, each original gets the mean targets of its copies. */
    bool fits_scores, matches_near;
    struct buffer against; /* The test set's paths, as strings. */
    bool shuffles, resumes;
    uint64_t seed, sample, memory;
    size_t side_count;
    struct side sides[MAX_SPLITS];
};

static inline size_t memory_budget(const struct dataset_options *options)
{
    return options->memory ? options->memory : DEFAULT_MEMORY;
}

#endif
