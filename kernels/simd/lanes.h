/* Defines the vector types and operations whose source is the same for every instruction set. A
 * lane is one element of a vector. The including header defines LANES, `vraw` and INTRINSIC. */
#ifndef KERNELS_SIMD_LANES_H
#define KERNELS_SIMD_LANES_H

#include "base/bytes.h"

/* The elements are unsigned so that arithmetic wraps, but comparisons treat bytes as signed. */
typedef uint8_t vbytes __attribute__((vector_size(LANES)));
typedef uint32_t vwords __attribute__((vector_size(LANES)));

static ALWAYS_INLINE vbytes load_bytes(const uint8_t *bytes)
{
    vbytes loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

static ALWAYS_INLINE vbytes splat(int value)
{
    return (vbytes)INTRINSIC(set1_epi8)((char)value);
}

static ALWAYS_INLINE vwords splat_words(int value)
{
    return (vwords)INTRINSIC(set1_epi32)(value);
}

static ALWAYS_INLINE vbytes min_bytes(vbytes a, vbytes b)
{
    return (vbytes)INTRINSIC(min_epi8)((vraw)a, (vraw)b);
}

static ALWAYS_INLINE vbytes max_bytes(vbytes a, vbytes b)
{
    return (vbytes)INTRINSIC(max_epi8)((vraw)a, (vraw)b);
}

static ALWAYS_INLINE vbytes absolute(vbytes a)
{
    return (vbytes)INTRINSIC(abs_epi8)((vraw)a);
}

/* Returns a - b, or 0 where b is larger. */
static ALWAYS_INLINE vbytes subtract_to_zero(vbytes a, vbytes b)
{
    return (vbytes)INTRINSIC(subs_epu8)((vraw)a, (vraw)b);
}

/* Looks up each byte by the low four bits of its index. A negative index gives 0. */
static ALWAYS_INLINE vbytes look_up(vbytes table, vbytes index)
{
    return (vbytes)INTRINSIC(shuffle_epi8)((vraw)table, (vraw)index);
}

static ALWAYS_INLINE vwords min_words(vwords a, vwords b)
{
    return (vwords)INTRINSIC(min_epu32)((vraw)a, (vraw)b);
}

/* A count of 32 or more gives 0. */
static ALWAYS_INLINE vwords shift_down(vwords a, vwords count)
{
    return (vwords)INTRINSIC(srlv_epi32)((vraw)a, (vraw)count);
}

/* Packs four vectors of signed words into one vector of bytes, with saturation. */
static ALWAYS_INLINE vbytes narrow(const vwords *groups)
{
    return (vbytes)INTRINSIC(packs_epi16)(INTRINSIC(packs_epi32)((vraw)groups[0], (vraw)groups[1]),
                                          INTRINSIC(packs_epi32)((vraw)groups[2], (vraw)groups[3]));
}

/* Loads 16 bytes from `bytes`, `bytes + stride` and so on, until the vector is full. */
static ALWAYS_INLINE vraw load_strided(const uint8_t *bytes, size_t stride);

/* Loads the first four words of LANES / 4 records, so that columns[i] holds word i of each. `group`
 * is 0 to 3, and selects the records in such a way that `narrow` restores their order. */
static ALWAYS_INLINE void load_columns(const uint8_t *records, size_t stride, int group,
                                       vwords *columns)
{
    vraw rows[4];
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++)
        rows[row] = load_strided(records + (size_t)(4 * group + row) * stride, 16 * stride);
    vraw low01 = INTRINSIC(unpacklo_epi32)(rows[0], rows[1]);
    vraw low23 = INTRINSIC(unpacklo_epi32)(rows[2], rows[3]);
    vraw high01 = INTRINSIC(unpackhi_epi32)(rows[0], rows[1]);
    vraw high23 = INTRINSIC(unpackhi_epi32)(rows[2], rows[3]);
    columns[0] = (vwords)INTRINSIC(unpacklo_epi64)(low01, low23);
    columns[1] = (vwords)INTRINSIC(unpackhi_epi64)(low01, low23);
    columns[2] = (vwords)INTRINSIC(unpacklo_epi64)(high01, high23);
    columns[3] = (vwords)INTRINSIC(unpackhi_epi64)(high01, high23);
}

/* Loads the first 16 bytes of LANES records, so that columns[i] holds byte i of each. */
static ALWAYS_INLINE void load_byte_columns(const uint8_t *records, size_t stride, vbytes *columns)
{
    vraw rows[16];
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++)
        rows[i] = load_strided(records + i * stride, 16 * stride);
        /* Interleaving the two halves four times transposes 16 by 16 bytes. */
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        vraw next[16];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            next[2 * i] = INTRINSIC(unpacklo_epi8)(rows[i], rows[i + 8]);
            next[2 * i + 1] = INTRINSIC(unpackhi_epi8)(rows[i], rows[i + 8]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++)
        columns[i] = (vbytes)rows[i];
}

static ALWAYS_INLINE __m128i load_16(const uint8_t *bytes)
{
    return _mm_loadu_si128((const __m128i *)bytes);
}

#define SIXTEEN_OF(entry)                                                                          \
    entry(0), entry(1), entry(2), entry(3), entry(4), entry(5), entry(6), entry(7), entry(8),      \
        entry(9), entry(10), entry(11), entry(12), entry(13), entry(14), entry(15)

#endif
