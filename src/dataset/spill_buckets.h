/* Distributes bytes among buckets that spill to one temporary file, so that data larger than memory
 * can be processed one bucket at a time. */
#ifndef SRC_DATASET_SPILL_BUCKETS_H
#define SRC_DATASET_SPILL_BUCKETS_H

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

struct spill_buckets {
    struct spool spool;
    size_t memory, chunk_size;
    struct bucket items[SPILL_BUCKETS];
};

/* The buckets keep about `memory` bytes in memory. Returns NULL if out of memory. */
struct spill_buckets *spill_buckets_open(const char *folder, size_t memory);
/* Opens new buckets, to divide one of the parent's that is still too large. */
struct spill_buckets *spill_buckets_open_below(const struct spill_buckets *parent);
void spill_buckets_close(struct spill_buckets *buckets);

bool spill_buckets_add_slowly(struct spill_buckets *buckets, size_t index, const void *bytes,
                              size_t size, struct error *err);

static inline bool spill_buckets_add(struct spill_buckets *buckets, size_t index, const void *bytes,
                                     size_t size, struct error *err)
{
    struct bucket *bucket = &buckets->items[index];
    const size_t held = bucket->size & (buckets->chunk_size - 1);
    if (!bucket->pending || held + size >= buckets->chunk_size)
        return spill_buckets_add_slowly(buckets, index, bytes, size, err);
    memcpy(bucket->pending + held, bytes, size);
    /* The hardware prefetcher tracks far fewer streams than there are buckets. */
    __builtin_prefetch(bucket->pending + ((held + 128) & (buckets->chunk_size - 1)), 1);
    bucket->size += size;
    return true;
}

/* The range must lie within the bucket. */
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
