/* Handles sets of points as the formats store them: one bit for each point, starting at the top bit
 * of the first byte, and padded to a whole byte. */
#ifndef KERNELS_GO_PACKED_H
#define KERNELS_GO_PACKED_H

#include "base/bytes.h"

enum {
    GO_NO_POINT = -1,
};

static inline size_t go_packed_size(int side)
{
    return ((size_t)side * (size_t)side + 7) / 8;
}

static inline unsigned go_padding(int side, const uint8_t *packed)
{
    const size_t size = go_packed_size(side);
    return packed[size - 1] & ((1U << (8 * size - (size_t)side * (size_t)side)) - 1);
}

/* Counts the points. It is fastest for sets of at most one point. */
static inline int go_count_packed(int side, const uint8_t *packed)
{
    const size_t size = go_packed_size(side);
    int count = 0;
    size_t at = 0;
    for (; at + sizeof(uint64_t) < size; at += sizeof(uint64_t)) {
        const uint64_t bits = load_le64(packed + at);
        count += bits & (bits - 1) ? count_bits(bits) : bits != 0;
    }
    for (; at < size; at++) {
        const unsigned bits = packed[at] ^ (at == size - 1 ? go_padding(side, packed) : 0);
        count += bits & (bits - 1) ? count_bits(bits) : bits != 0;
    }
    return count;
}

/* Returns the first point of `a` that is in `b`, or with an `inversion` of all ones, the first that
 * is not. Returns GO_NO_POINT if there is none. */
static inline int go_first_packed(int side, const uint8_t *a, const uint8_t *b, uint64_t inversion)
{
    const size_t size = go_packed_size(side), word = sizeof(uint64_t);
    uint64_t any = size < word;
    for (size_t at = 0; size >= word && at < size; at += word) {
        const size_t start = min_u64(at, size - word);
        any |= load_le64(a + start) & (load_le64(b + start) ^ inversion);
    }
    for (int point = 0; any && point < side * side; point++) {
        if (a[point / 8] & (b[point / 8] ^ inversion) & 0x80U >> point % 8)
            return point;
    }
    return GO_NO_POINT;
}

#endif
