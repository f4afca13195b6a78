/* What all inputs of a run share: the options, the class map, and what a census has learnt. It
 * changes between passes, and never during one. */
#ifndef FORMATS_COMMON_DATASET_H
#define FORMATS_COMMON_DATASET_H

#include <stdatomic.h>

#include "base/json.h"
#include "kernels/compute.h"

enum purpose {
    PURPOSE_CHECK,
    PURPOSE_COPY, /* Into the inputs' own formats. */
    PURPOSE_SHARDS,
};

/* What a pass needs of each record. Readers may leave out whatever it does not need. */
enum pass_need {
    NEED_LABELS = 1,
    NEED_SHAPES = 2,
    NEED_VALUES = 4,
    NEED_HASHES = 8,
    NEED_OUTPUT = 16, /* Findings in words, and the records to write. */

    NEEDS_OF_PRESCAN = NEED_LABELS | NEED_SHAPES,
    NEEDS_OF_CHECK = NEEDS_OF_PRESCAN | NEED_VALUES,
};

struct dataset {
    const struct array_options *options;
    const char *temp_dir; /* Or NULL. */
    const atomic_bool *cancelled;
    enum simd_level simd; /* For the kernels that readers run themselves. */
    enum purpose purpose;
    bool wants_every_message;
    unsigned needs;             /* Those of the pass under way; between passes, NEEDS_OF_CHECK. */
    bool compares_boards_alone; /* Some of the chess data has no colours or rights. */
    /* Or NULL. Each pass adds the stamp of each file that a manifest names. */
    _Atomic uint64_t *listed_stamp;

    struct buffer class_names; /* Strings, in the order of their numbers; or none. */
    json_t *class_numbers;
    bool classes_are_named_by_option;
    uint64_t first_outlier;              /* Labels from here on lie far beyond the rest; or 0. */
    struct output_schema *output_schema; /* For shards, once the census is taken. */
};

static inline bool in_prescan(const struct dataset *dataset)
{
    return !(dataset->needs & NEED_VALUES);
}

static inline bool needs_hashes(const struct dataset *dataset)
{
    return dataset->needs & NEED_HASHES;
}

#endif
