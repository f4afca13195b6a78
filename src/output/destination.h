/* Writes OUT: one file, a mirror of the inputs, or shards; with --split, one for each side. */
#ifndef SRC_OUTPUT_DESTINATION_H
#define SRC_OUTPUT_DESTINATION_H

#include "src/output/file_set.h"
#include "src/output/shard_set.h"
#include "src/output/staging.h"

struct destination {
    const struct job *job;
    struct plan plan;
    /* There are several only for the single files of a split. */
    struct staging stagings[MAX_SPLITS];
    size_t staging_count;
    struct buffer side_names; /* Strings: what those are called. */
    uint64_t side_records[MAX_SPLITS];

    struct shard_set shards;
    struct file_set files;
    struct file_sink root;  /* Writes a folder's listing. */
    struct buffer outdated; /* Strings: the files that --skip-existing writes again. */
};

/* Decides where it goes and whether that is safe, and touches nothing. Close it either way. */
bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err);
/* Locks its places. */
bool destination_begin(struct destination *destination, struct error *err);
/* The inputs are identified. */
bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err);
/* Takes what encode_records or split_batch made. */
bool destination_write(struct destination *destination, struct input *input,
                       const struct buffer *bytes, struct error *err);
bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct run_result *run_result, struct error *err);
bool destination_publish(struct destination *destination, struct error *err);
void destination_close(struct destination *destination);

#endif
