/* Joins the parts' shard folders into one folder, or one for each split. */
#ifndef SRC_COMMANDS_SHARD_JOIN_H
#define SRC_COMMANDS_SHARD_JOIN_H

#include "src/pipeline/run.h"

struct joined_part {
    const char *path;
    json_t *sum;      /* The checksum of its state, which its manifests repeat. */
    uint64_t records; /* How many records it wrote. */
};

/* Call this after destination_start and verdict_decide. It fills the staged destination. */
bool shards_join(struct run *run, const struct buffer *parts, struct error *err);

#endif
