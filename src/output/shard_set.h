/* Writes each split's shards into its own folder, or directly into OUT if there is one split. */
#ifndef SRC_OUTPUT_SHARD_SET_H
#define SRC_OUTPUT_SHARD_SET_H

#include "src/dataset/shuffler.h"
#include "src/output/resume_log.h"
#include "src/output/staging.h"
#include "src/results/run_result.h"

/* The folder for records that have no split, when other records have one. */
#define UNSPLIT "unsplit"

/* How far the writers have got after a batch. */
struct shard_position {
    uint64_t records[MAX_SPLITS];
    int64_t next_serial;
};

struct shard_set {
    const struct job *job;
    const struct staging *staging;
    uint64_t expected_records;
    struct shuffler shuffler;

    /* The remaining members start as zeros. */
    struct buffer splits;
    bool has_mixed_schemas;
    const struct input *input; /* The input of the latest records. */
    int64_t first_serial, next_serial;

    /* For --resume. */
    struct resume_log resume_log; /* It stays closed if the run cannot be resumed. */
    _Atomic uint64_t taken_over[MAX_SPLITS];

    /* With --split. */
    struct split_name source_split;
    const struct family *family;
    void *side_stats[MAX_SPLITS];
};

/* Writes a sequence of sections, and renumbers them in place. */
bool shard_set_add(struct shard_set *set, const struct input *input, unsigned side,
                   const struct buffer *sections, struct error *err);
struct shard_position shard_set_position(const struct shard_set *set);
/* True if the shards from an earlier run reach this position. Any thread may call it. */
bool shard_set_has_reached(const struct shard_set *set, const struct shard_position *position);
/* Replaces shard_set_add for a batch whose position those shards have reached. */
void shard_set_advance(struct shard_set *set, const struct input *input,
                       const struct shard_position *position);

/* Adds a batch's statistics to those of one side's manifest. Returns false if out of memory. */
bool shard_set_count_side(struct shard_set *set, const struct family *family, unsigned side,
                          const void *stats);
/* If there are several splits, their files are added to `listing`. */
bool shard_set_finish(struct shard_set *set, const struct input_list *inputs,
                      const struct run_result *result, struct buffer *listing, struct error *err);
void shard_set_close(struct shard_set *set);

/* provenance.c describes for a manifest how its shards were made. The description does not depend
 * on the machine, the time or the device. */
json_t *provenance_to_json(const struct job *job, const struct input_list *inputs,
                           const struct run_result *result, const char *split);

#endif
