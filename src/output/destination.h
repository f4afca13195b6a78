/* Writes OUT, which is one file, a mirror of the inputs, or shards. Call the functions in the order
 * in which they are declared. */
#ifndef SRC_OUTPUT_DESTINATION_H
#define SRC_OUTPUT_DESTINATION_H

#include "src/output/file_set.h"
#include "src/output/shard_set.h"
#include "src/output/staging.h"

struct destination {
    const struct job *job;
    struct plan plan;
    /* There are several only if --split writes one file for each side. */
    struct staging stagings[MAX_SPLITS];
    size_t staging_count;
    struct buffer side_names; /* The names of those files, as strings. */
    uint64_t side_records[MAX_SPLITS];

    struct shard_set shards;
    struct file_set files;
    struct file_sink root;  /* Writes a folder's listing. */
    struct buffer outdated; /* The names of the files that --skip-existing rewrites. */
};

/* Resolves OUT and checks that writing it is safe, without changing anything on disk. Close the
 * destination even if this fails. */
bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err);
/* Locks the staging folders. */
bool destination_begin(struct destination *destination, struct error *err);
/* The inputs' formats must be known. */
bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err);
/* `bytes` come from encode_records or split_batch. They must last until the tasks that this adds
 * have ended. */
bool destination_write(struct destination *destination, struct input *input,
                       const struct buffer *bytes, struct error *err);
bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct run_result *result, struct error *err);
bool destination_publish(struct destination *destination, struct error *err);
void destination_close(struct destination *destination);

#endif
