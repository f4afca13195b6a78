/* Writes OUT: one file, a mirror of the inputs, or shards. */
#ifndef SRC_OUTPUT_DESTINATION_H
#define SRC_OUTPUT_DESTINATION_H

#include "src/engine/ledger.h"
#include "src/output/plan.h"
#include "src/output/staging.h"

struct destination {
    const struct job *job;
    struct plan plan;
    struct staging staging;

    struct shard_writer *shards;
    int fd;
    size_t unflushed;
    const struct input *mirrored; /* Whose file is open. */
    struct buffer listing;
};

/* Decides where it goes and whether that is safe, and touches nothing. Close it either way. */
bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err);
/* The staging has begun, and the inputs are identified. */
bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err);
/* Takes what encode_records made of `count` records. */
bool destination_write(struct destination *destination, const struct input *input,
                       const struct buffer *bytes, size_t count, struct error *err);
bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct ledger *ledger, struct error *err);
bool destination_publish(struct destination *destination, struct error *err);
void destination_close(struct destination *destination);

#endif
