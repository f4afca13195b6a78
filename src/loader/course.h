/* Which records one rank takes in an epoch, and in what order.
 *
 * The blocks of all shards are lined up, shuffled or not, and each rank takes an equal stretch of
 * that line. The stretch is cut into windows, each a whole number of batches, within which the
 * records are shuffled again. */
#ifndef SRC_LOADER_COURSE_H
#define SRC_LOADER_COURSE_H

#include "base/digest.h"
#include "formats/shards/manifest.h"
#include "kernels/outcomes.h"

struct shard_block {
    const struct shard_entry *shard;
    uint64_t first_record; /* In its shard. */
    uint64_t start;        /* In the line. */
    size_t count;
};

struct course {
    /* The caller's. */
    const struct manifest *manifest;
    bool shuffles;
    uint64_t seed;
    uint64_t start, records; /* The rank's stretch. */
    uint64_t batch_size, window_batches;

    uint64_t epoch_key;
    struct buffer blocks;
};

/* Returns false without memory. */
bool course_set(struct course *course, uint64_t epoch);

static inline uint64_t course_batches(const struct course *course)
{
    return (course->records + course->batch_size - 1) / course->batch_size;
}

/* Whether the batches vary in size, as they do if a tensor is ragged. */
bool course_is_ragged(const struct course *course);

/* The block that holds a place in the line. */
const struct shard_block *course_block_at(const struct course *course, uint64_t place);

/* One step of Fisher and Yates: a place from 0 to `index`, for the item at `index` to swap with. */
static inline size_t swap_place(uint64_t key, size_t index)
{
    return (size_t)((wide_sum)random_draw(key, DRAW_ORDER, index) * (index + 1) >> 64);
}

#endif
