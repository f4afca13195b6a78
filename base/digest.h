/* Hashes that are the same on every machine and in every release, as outputs depend on them. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <xxhash.h>
/* This header makes the same functions use the CPU's widest vectors. A libxxhash has it only if it
 * was built to choose among them. */
#if defined __x86_64__ && !defined XXH_INLINE_ALL && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "base/bytes.h"

struct digest {
    uint64_t low, high;
};

static inline struct digest digest_of(const void *bytes, size_t size, uint64_t seed)
{
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed);
    return (struct digest){hash.low64, hash.high64};
}

/* Hashes two digests, in order. */
static inline struct digest digest_join(struct digest first, struct digest second)
{
    const struct digest both[] = {first, second};
    return digest_of(both, sizeof both, 0);
}

/* The last step of SplitMix64. No two values give the same result. */
static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

enum draw_purpose {
    DRAW_ORDER = 1,
    DRAW_SPLIT,
    DRAW_SAMPLE,
    DRAW_EPOCH,
};

/* Returns the random number at `index` of a sequence. No number repeats within a sequence. */
static inline uint64_t random_draw(uint64_t seed, enum draw_purpose purpose, uint64_t index)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t key = scramble(scramble(seed + golden) + purpose * golden);
    return scramble(scramble(index * golden + key) ^ key);
}

#endif
