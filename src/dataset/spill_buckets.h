/* Bytes sorted into many piles, which spill to one temporary file. Data that is larger than memory
 * is dealt with a pile at a time. */
#ifndef SRC_DATASET_SPILL_BUCKETS_H
#define SRC_DATASET_SPILL_BUCKETS_H

#include "formats/io/spool.h"

enum {
    BUCKET_BITS = 8,
    SPILL_BUCKETS = 1 << BUCKET_BITS,
    MAX_BUCKET_DEPTH = 64 / BUCKET_BITS, /* By then a key has no bits left. */
};

struct bucket {
    uint8_t *pending; /* What follows its last whole chunk. */
    struct buffer chunk_starts;
    uint64_t size;
};

struct spill_buckets {
    struct spool spool;
    size_t memory, chunk_size;
    struct bucket spill_buckets[SPILL_BUCKETS];
};

/* They hold about `memory` bytes. Returns NULL without memory. */
struct spill_buckets *spill_buckets_open(const char *folder, size_t memory);
/* For one pile of these that is still too large. */
struct spill_buckets *spill_buckets_open_below(const struct spill_buckets *parent);
void spill_buckets_close(struct spill_buckets *spill_buckets);

bool spill_buckets_add_slowly(struct spill_buckets *spill_buckets, size_t index, const void *bytes,
                              size_t size, struct error *err);

static inline bool spill_buckets_add(struct spill_buckets *spill_buckets, size_t index,
                                     const void *bytes, size_t size, struct error *err)
{
    struct bucket *bucket = &spill_buckets->spill_buckets[index];
    const size_t held = bucket->size & (spill_buckets->chunk_size - 1);
    if (!bucket->pending || held + size >= spill_buckets->chunk_size)
        return spill_buckets_add_slowly(spill_buckets, index, bytes, size, err);
    memcpy(bucket->pending + held, bytes, size);
    /* The hardware follows far fewer streams than there are piles. */
    __builtin_prefetch(bucket->pending + ((held + 128) & (spill_buckets->chunk_size - 1)), 1);
    bucket->size += size;
    return true;
}

/* The range lies within the pile. */
bool spill_buckets_read(const struct spill_buckets *spill_buckets, size_t index, uint64_t offset,
                        void *bytes, size_t size, struct error *err);
/* Gives back its memory and its room on disk. */
void spill_buckets_discard(struct spill_buckets *spill_buckets, size_t index);

/* By the key's highest bits that have not been used yet. */
static inline size_t bucket_of(uint64_t key, unsigned depth)
{
    return key << BUCKET_BITS * depth >> (64 - BUCKET_BITS);
}

#endif
