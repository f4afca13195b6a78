/* Writes OUT: one file, a mirror of the inputs, or shards. */
#ifndef SRC_OUTPUT_DESTINATION_H
#define SRC_OUTPUT_DESTINATION_H

#include "src/output/file_sink.h"
#include "src/output/plan.h"
#include "src/output/shard_set.h"
#include "src/output/staging.h"

struct destination {
    const struct job *job;
    struct plan plan;
    struct staging staging;

    struct shard_set shards;
    struct file_sink files;
    const struct input *current; /* Whose file is open. */
    size_t current_listing;      /* Where its files start there. */
    struct writer *writer;       /* NULL for bare records. */
};

/* Decides where it goes and whether that is safe, and touches nothing. Close it either way. */
bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err);
/* The staging has begun, and the inputs are identified. */
bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err);
/* Takes what encode_records made. */
bool destination_write(struct destination *destination, const struct input *input,
                       const struct buffer *bytes, struct error *err);
/* Takes back what has been written of the latest input, in a mirror. */
bool destination_discard(struct destination *destination, const struct input *input,
                         struct error *err);
bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct ledger *ledger, struct error *err);
bool destination_publish(struct destination *destination, struct error *err);
void destination_close(struct destination *destination);

#endif
