/* Compares 16 bytes of text at once. */
#ifndef FORMATS_ARRAYS_CSV_BYTE_SEARCH_H
#define FORMATS_ARRAYS_CSV_BYTE_SEARCH_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.h"

enum {
    VECTOR_SIZE = 16,
    SEARCH_BLOCK = 4 * VECTOR_SIZE, /* The bits of so many bytes fill a word. */
};

typedef char text_vector __attribute__((vector_size(VECTOR_SIZE)));

static inline text_vector load_text(const uint8_t *bytes)
{
    text_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* Takes the result of a comparison, and returns a bit for each byte where it is true. */
static inline uint64_t matching_bits(text_vector matches)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
#else
    uint64_t bits = 0;
    for (size_t half = 0; half < 2; half++) {
        /* The product gathers the lowest bit of each byte in its highest byte. */
        const uint64_t ones = load_le64((const uint8_t *)&matches + 8 * half) & 0x0101010101010101;
        bits |= (ones * 0x0102040810204080) >> 56 << (8 * half);
    }
    return bits;
#endif
}

#endif
