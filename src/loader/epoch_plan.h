/* Plans which records one rank reads in an epoch, and in what order.
 *
 * The blocks of all shards form one sequence, which may be shuffled, and each rank takes an equal
 * range of its records. That range is cut into windows of a whole number of batches. When
 * shuffling, the records are shuffled again within each window. */
#ifndef SRC_LOADER_EPOCH_PLAN_H
#define SRC_LOADER_EPOCH_PLAN_H

#include "base/digest.h"
#include "formats/shards/manifest.h"
#include "kernels/outcomes.h"

struct shard_block {
    const struct shard_entry *shard;
    uint64_t first_record; /* The index of its first record in its shard. */
    uint64_t start;        /* The index of its first record in the epoch's sequence. */
    size_t count;
};

struct epoch_plan {
    /* The caller sets the members from here to `window_batches`. */
    const struct manifest *manifest;
    bool shuffles;
    uint64_t seed;
    uint64_t start, records; /* The rank's range in the epoch's sequence. */
    uint64_t batch_size, window_batches;

    uint64_t epoch_key;
    struct buffer blocks;
};

/* Orders the blocks for `epoch`. Returns false if memory runs out. */
bool epoch_plan_set(struct epoch_plan *plan, uint64_t epoch);

static inline uint64_t epoch_plan_batches(const struct epoch_plan *plan)
{
    return (plan->records + plan->batch_size - 1) / plan->batch_size;
}

/* True if the batches vary in size, as they do if a tensor is ragged. */
bool epoch_plan_is_ragged(const struct epoch_plan *plan);

/* Returns the block that holds record number `place` of the epoch's sequence. */
const struct shard_block *epoch_plan_block_at(const struct epoch_plan *plan, uint64_t place);

/* Performs the draw of one Fisher-Yates step. Returns a position from 0 to `index`, for the item at
 * `index` to swap with. */
static inline size_t swap_place(uint64_t key, size_t index)
{
    return (size_t)((wide_sum)random_draw(key, DRAW_ORDER, index) * (index + 1) >> 64);
}

#endif
