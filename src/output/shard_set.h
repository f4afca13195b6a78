/* Writes the shards of each split into a folder of its own, or those of a lone split into OUT. */
#ifndef SRC_OUTPUT_SHARD_SET_H
#define SRC_OUTPUT_SHARD_SET_H

#include "formats/shards/rows.h"
#include "src/dataset/shuffler.h"
#include "src/output/resume_log.h"
#include "src/output/staging.h"
#include "src/results/run_result.h"

/* For records in no split, beside others that are in one. */
#define UNSPLIT "unsplit"

/* Where a batch leaves the set. */
struct shard_position {
    uint64_t records[MAX_SPLITS];
    int64_t next_serial;
};

struct shard_set {
    const struct job *job;
    const struct staging *staging;
    uint64_t expected_records;
    struct shuffler shuffler;

    /* These start as zeros. */
    struct buffer splits;
    bool has_misfits;
    const struct input *input; /* Whose records came last. */
    int64_t first_serial, next_serial;
    struct section_rows rows;

    /* For --resume. */
    struct resume_log resume_log; /* Not open where the run could not be resumed. */
    _Atomic uint64_t taken_over[MAX_SPLITS];

    /* With --split. */
    struct split_name source_split;
    const struct family *family;
    void *side_stats[MAX_SPLITS];
};

/* Takes a run of sections, and renumbers them in place. */
bool shard_set_add(struct shard_set *set, const struct input *input, unsigned side,
                   const struct buffer *sections, struct error *err);
struct shard_position shard_set_position(const struct shard_set *set);
/* Whether the shards that were taken over reach that far. It may be asked on any thread. */
bool shard_set_has_reached(const struct shard_set *set, const struct shard_position *position);
/* In place of shard_set_add, for such a tide. */
void shard_set_advance(struct shard_set *set, const struct input *input,
                       const struct shard_position *position);

/* Adds a batch's statistics to those of one side's manifest. Returns false without memory. */
bool shard_set_count_side(struct shard_set *set, const struct family *family, unsigned side,
                          const void *stats);
/* With several splits, adds their files to `listing`. */
bool shard_set_finish(struct shard_set *set, const struct input_list *inputs,
                      const struct run_result *run_result, struct buffer *listing,
                      struct error *err);
void shard_set_close(struct shard_set *set);

#endif
