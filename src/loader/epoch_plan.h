/* Plans which records one rank reads in an epoch, and in what order.
 *
 * The blocks of all shards form one sequence, which may be shuffled, and each rank takes an equal
 * range of its records. That range is cut into windows of a whole number of batches. When
 * shuffling, the records are shuffled again within each window. Before that, the rank's blocks may
 * be cut into slices that are shuffled too; see slices.h. */
#ifndef SRC_LOADER_EPOCH_PLAN_H
#define SRC_LOADER_EPOCH_PLAN_H

#include "base/digest.h"
#include "kernels/outcomes.h"
#include "src/loader/sources.h"

/* A block, or a slice of one. */
struct shard_block {
    const struct shard_source *source;
    const struct shard_entry *shard;
    uint64_t first_record; /* The index of its first record in its shard. */
    uint64_t start;        /* The index of its first record in the epoch's sequence. */
    uint32_t count;
    uint32_t number; /* The index of its first slice in `slice_sums`. */
};

struct epoch_plan {
    /* The caller sets the members from here to `window_batches`. */
    const struct shard_sources *sources;
    bool shuffles, drops_last;
    uint64_t seed;
    uint64_t start, records; /* The rank's range in the epoch's sequence. */
    uint64_t batch_size, window_batches;

    uint64_t slice_records;       /* 0 if blocks stay whole. */
    _Atomic uint64_t *slice_sums; /* Each is 0 until its block has been verified. */
    uint64_t epoch_key;
    struct buffer blocks;
};

/* Orders the blocks for `epoch`. Returns false if memory runs out. */
bool epoch_plan_set(struct epoch_plan *plan, uint64_t epoch);

static inline uint64_t epoch_plan_batches(const struct epoch_plan *plan)
{
    return (plan->records + (plan->drops_last ? 0 : plan->batch_size - 1)) / plan->batch_size;
}

static inline uint64_t slices_in(uint64_t records, uint64_t slice_records)
{
    return (records + slice_records - 1) / slice_records;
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
