/* What all inputs of a run share: the options, the class map, and what a prescan has found. It
 * changes between passes, and never during one. */
#ifndef FORMATS_COMMON_DATASET_H
#define FORMATS_COMMON_DATASET_H

#include <stdatomic.h>

#include "base/json.h"
#include "base/memory_budget.h"
#include "formats/io/idle_processes.h"
#include "kernels/compute.h"

enum purpose {
    PURPOSE_CHECK,
    PURPOSE_COPY, /* The output keeps the inputs' own formats. */
    PURPOSE_SHARDS,
};

/* What a pass needs of each record. Readers may leave out whatever it does not need. */
enum pass_need {
    NEED_LABELS = 1,
    NEED_SHAPES = 2,
    NEED_VALUES = 4,
    NEED_HASHES = 8,
    NEED_OUTPUT = 16, /* The pass words its findings and writes records. */
    NEED_SCORES = 32, /* The pass counts scores and results for --fit-scores. */
    NEED_COPIES = 64, /* The pass adds up the targets of duplicates for --dedupe=average. */
    NEED_LOOKS = 128, /* With NEED_HASHES, the pass finds what each image looks like, for --near. */

    NEEDS_OF_PRESCAN = NEED_LABELS | NEED_SHAPES,
    NEEDS_OF_CHECK = NEEDS_OF_PRESCAN | NEED_VALUES,
};

struct dataset {
    const struct array_options *options;
    const char *temp_dir; /* NULL for the default. */
    const atomic_bool *cancelled;
    struct memory_budget *picture_budget;
    struct idle_processes *idle_processes;
    enum simd_level simd; /* For the kernels that readers run themselves. */
    enum purpose purpose;
    const struct format *target;        /* What --to names, or NULL. */
    uint64_t shard_size, shard_records; /* What the options say, or 0. */
    bool exports;     /* With PURPOSE_SHARDS, the shards are Parquet or WebDataset. */
    bool keeps_order; /* Records are written, and neither --shuffle nor --split moves them. */
    bool may_resume;  /* The engine may skip the `fetch` of a batch that an earlier run wrote. */
    bool is_cleaned;  /* The command is `clean`, so no batch grows much when it is written. */
    bool dedupes;
    bool wants_every_message;
    /* The records are one training batch, in which rare labels and rows of zeros mean nothing. */
    bool is_one_batch;
    bool compares_boards_alone; /* Some of the chess data has no colours or castling rights. */
    unsigned needs;             /* The current pass's needs, or NEEDS_OF_CHECK between passes. */
    /* If it is not NULL, each pass adds the stamp of each file that a manifest names. */
    _Atomic uint64_t *listed_stamp;

    struct buffer class_names; /* Strings, ordered by class number. It may be empty. */
    json_t *class_numbers;
    bool classes_are_named_by_option;
    bool classes_are_named_by_labels; /* A pass has found the names. */
    bool has_masks;                   /* The prescan has met masks. */
    bool has_self_play;               /* The prescan has met fields with an enum play_role. */
    unsigned
        play_norms; /* It has bits of enum play_norm once some records are known to break one. */
    unsigned object_traits;  /* What the prescan has found of enum object_trait. */
    uint64_t first_outlier;  /* Labels from this one up are outliers; 0 if none are. */
    uint64_t most_keypoints; /* The most keypoints that it has found in one object. */
    uint64_t box_classes;    /* One more than the highest class that it has found in an object. */
    struct mask_norms *mask_norms; /* What nearly all masks are like, if some others are not. */
    /* The prescan sets one of these when shards are written. */
    struct output_schema *output_schema;
    struct export_schema *export_schema;

    /* Where a reader's guess at a schema was wrong, these hold the evidence of all records. See
     * formats/arrays/pools.h. */
    struct buffer settled_pools;
    uint64_t schema_digest;  /* Stands for the schemas that the prescan has chosen. */
    bool settles_in_prescan; /* The main pass cannot be repeated, or does not see all records. */
    /* The prescan leaves the labels to the main pass, which is repeated if some are out of range.
     */
    bool trusts_labels;
};

static inline bool in_prescan(const struct dataset *dataset)
{
    return !(dataset->needs & NEED_VALUES);
}

/* True if `convert` writes files, and not shards. */
static inline bool converts_formats(const struct dataset *dataset)
{
    return dataset->purpose == PURPOSE_COPY && !dataset->is_cleaned;
}

static inline bool needs_hashes(const struct dataset *dataset)
{
    return dataset->needs & NEED_HASHES;
}

#endif
