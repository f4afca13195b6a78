/* Distributes bytes among buckets that spill to temporary files, so that data larger than memory
 * can be processed one bucket at a time.
 *
 * Each bucket has several parts, so that as many tasks can add to it at once. A bucket reads as its
 * parts one after another, and so only the bytes of one part keep their order. */
#ifndef SRC_DATASET_SPILL_BUCKETS_H
#define SRC_DATASET_SPILL_BUCKETS_H

#include "base/task_pool.h"
#include "formats/io/spool.h"

enum {
    BUCKET_BITS = 8,
    SPILL_BUCKETS = 1 << BUCKET_BITS,
    MAX_BUCKET_DEPTH = 64 / BUCKET_BITS, /* At this depth all bits of a key are used. */
};

struct bucket {
    uint8_t *pending; /* The bytes after its last whole chunk. */
    struct buffer chunk_starts;
    uint64_t size;
};

/* One part of every bucket. Only one thread at a time may add to it. */
struct spill_part {
    struct spool spool;
    size_t chunk_size;
    struct bucket items[SPILL_BUCKETS];
};

struct spill_buckets {
    size_t memory, part_count;
    struct spill_part parts[];
};

/* Returns how many tasks should work on buckets at once, if `memory` is the job's budget. */
size_t spill_task_count(const struct task_pool *pool, size_t memory);

/* The buckets keep about `memory` bytes in memory. Returns NULL if out of memory. */
struct spill_buckets *spill_buckets_open(const char *folder, size_t memory, size_t part_count);
void spill_buckets_close(struct spill_buckets *buckets);

bool spill_part_add_slowly(struct spill_part *part, size_t index, const void *bytes, size_t size,
                           struct error *err);

/* Returns room for bytes that are added to a bucket, or NULL if they must be added slowly. */
static inline uint8_t *spill_part_extend(struct spill_part *part, size_t index, size_t size)
{
    struct bucket *bucket = &part->items[index];
    const size_t held = bucket->size & (part->chunk_size - 1);
    if (!bucket->pending || held + size >= part->chunk_size)
        return NULL;
    /* The hardware prefetcher tracks far fewer streams than there are buckets. */
    __builtin_prefetch(bucket->pending + ((held + size + 64) & (part->chunk_size - 1)), 1);
    __builtin_prefetch(bucket->pending + ((held + size + 128) & (part->chunk_size - 1)), 1);
    bucket->size += size;
    return bucket->pending + held;
}

static inline bool spill_part_add(struct spill_part *part, size_t index, const void *bytes,
                                  size_t size, struct error *err)
{
    uint8_t *room = spill_part_extend(part, index, size);
    if (room)
        memcpy(room, bytes, size);
    return room || spill_part_add_slowly(part, index, bytes, size, err);
}

/* Once nothing more is added, any thread may call the functions below. */

uint64_t spill_buckets_size(const struct spill_buckets *buckets, size_t index);
/* In these two, the range must lie within the bucket or its part. */
bool spill_part_read(const struct spill_part *part, size_t index, uint64_t offset, void *bytes,
                     size_t size, struct error *err);
bool spill_buckets_read(const struct spill_buckets *buckets, size_t index, uint64_t offset,
                        void *bytes, size_t size, struct error *err);
/* Frees one bucket's memory and disk space. */
void spill_buckets_discard(struct spill_buckets *buckets, size_t index);

/* Chooses a bucket by the highest bits of the key that smaller depths have not used. */
static inline size_t bucket_of(uint64_t key, unsigned depth)
{
    return key << BUCKET_BITS * depth >> (64 - BUCKET_BITS);
}

#endif
