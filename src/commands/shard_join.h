/* Makes one shard folder, or one for each split, of the parts' folders. */
#ifndef SRC_COMMANDS_SHARD_JOIN_H
#define SRC_COMMANDS_SHARD_JOIN_H

#include "src/pipeline/run.h"

struct joined_part {
    const char *path;
    json_t *sum;      /* Of its state, which its manifests repeat. */
    uint64_t records; /* That it wrote. */
};

/* Fills the run's staged destination, which has been started. The ledger is concluded. */
bool shards_join(struct run *run, const struct buffer *parts, struct error *err);

#endif
