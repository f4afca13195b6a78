/* Bytes sorted into many piles, which spill to one temporary file. Data that is larger than memory
 * is dealt with a pile at a time. */
#ifndef SRC_DATASET_SPILL_BUCKETS_H
#define SRC_DATASET_SPILL_BUCKETS_H

#include "formats/io/spool.h"

enum {
    PILE_BITS = 8,
    PILES = 1 << PILE_BITS,
    DEEPEST_PILING = 64 / PILE_BITS, /* By then a key has no bits left. */
};

struct pile {
    uint8_t *pending; /* What follows its last whole chunk. */
    struct buffer chunk_starts;
    uint64_t size;
};

struct piles {
    struct spool spool;
    size_t memory, chunk_size;
    struct pile piles[PILES];
};

/* They hold about `memory` bytes. Returns NULL without memory. */
struct piles *piles_open(const char *folder, size_t memory);
/* For one pile of these that is still too large. */
struct piles *piles_open_below(const struct piles *parent);
void piles_close(struct piles *piles);

bool piles_add_slowly(struct piles *piles, size_t index, const void *bytes, size_t size,
                      struct error *err);

static inline bool piles_add(struct piles *piles, size_t index, const void *bytes, size_t size,
                             struct error *err)
{
    struct pile *pile = &piles->piles[index];
    const size_t held = pile->size & (piles->chunk_size - 1);
    if (!pile->pending || held + size >= piles->chunk_size)
        return piles_add_slowly(piles, index, bytes, size, err);
    memcpy(pile->pending + held, bytes, size);
    /* The hardware follows far fewer streams than there are piles. */
    __builtin_prefetch(pile->pending + ((held + 128) & (piles->chunk_size - 1)), 1);
    pile->size += size;
    return true;
}

/* The range lies within the pile. */
bool piles_read(const struct piles *piles, size_t index, uint64_t offset, void *bytes, size_t size,
                struct error *err);
/* Gives back its memory and its room on disk. */
void piles_discard(struct piles *piles, size_t index);

/* By the key's highest bits that have not been used yet. */
static inline size_t pile_of(uint64_t key, unsigned depth)
{
    return key << PILE_BITS * depth >> (64 - PILE_BITS);
}

#endif
