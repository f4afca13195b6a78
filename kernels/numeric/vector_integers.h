/* Sums 8-bit and 16-bit integers. These sums are exact, so they need not follow order.h. */
#ifndef KERNELS_NUMERIC_VECTOR_INTEGERS_H
#define KERNELS_NUMERIC_VECTOR_INTEGERS_H

#include "kernels/numeric/vector.h"

typedef int16_t vshorts __attribute__((vector_size(LANES)));

static const uint8_t places[64] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                                   32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
                                   48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};

/* Collects one channel's elements from `interleaved` vectors into one vector, in any order. */
static ALWAYS_INLINE vraw load_channel(const uint8_t *bytes, size_t size, size_t interleaved,
                                       size_t channel)
{
    if (interleaved == 1)
        return load_whole(bytes);
    const vbytes channel_of = (vbytes)load_whole(places) / (uint8_t)size % (uint8_t)interleaved;
    vbytes picked = {0};
    for (size_t i = 0; i < interleaved; i++) {
        const vlongs next = (vlongs)load_whole(bytes + i * LANES);
        if (interleaved == 3) {
            /* At each position, the three vectors hold three different channels. */
            const size_t start = i * (LANES / size) % 3;
            picked |=
                keep(equal(channel_of, splat((int)((channel + 3 - start) % 3))), (vbytes)next);
        } else {
            const vbytes own =
                keep(equal(channel_of, splat(0)), (vbytes)(next >> 8 * size * channel));
            picked |= (vbytes)((vlongs)own << 8 * size * i);
        }
    }
    return (vraw)picked;
}

static ALWAYS_INLINE int64_t total_of_longs(vlongs longs)
{
    uint64_t total = 0;
    for (size_t i = 0; i < HALF_STEP; i++)
        total += longs[i];
    return (int64_t)total;
}

static ALWAYS_INLINE vlongs pair_sums(vwords words)
{
    return ((vlongs)words & UINT32_MAX) + ((vlongs)words >> 32);
}

static ALWAYS_INLINE vwords dot_pairs(vshorts a, vshorts b)
{
    return (vwords)INTRINSIC(madd_epi16)((vraw)a, (vraw)b);
}

/* Returns the minimum of the unsigned 16-bit lanes. */
static ALWAYS_INLINE int64_t least_of(vraw shorts)
{
    __m128i quarters[LANES / 16];
    memcpy(quarters, &shorts, sizeof quarters);
    for (size_t i = 1; i < LANES / 16; i++)
        quarters[0] = _mm_min_epu16(quarters[0], quarters[i]);
    return _mm_extract_epi16(_mm_minpos_epu16(quarters[0]), 0);
}

static ALWAYS_INLINE int64_t least_byte_of(vraw bytes)
{
    return least_of(INTRINSIC(min_epu8)(bytes, INTRINSIC(srli_epi16)(bytes, 8)));
}

/* Sums 8-bit numbers, after adding 128 to each if they are signed. A block is too short to overflow
 * a lane. */
static ALWAYS_INLINE struct totals total_bytes(enum dtype dtype, const uint8_t *bytes,
                                               size_t rounds, size_t interleaved, size_t channel)
{
    vraw min = (vraw)splat(255), max = {0};
    vlongs sum = {0};
    vwords squares = {0};
#pragma GCC unroll 2
    for (size_t round = 0; round < rounds; round++, bytes += interleaved * LANES) {
        vraw next = load_channel(bytes, 1, interleaved, channel);
        if (dtype == DTYPE_I8)
            next ^= (vraw)splat(128);
        if (dtype == DTYPE_BOOL)
            next = INTRINSIC(min_epu8)(next, (vraw)splat(1));
        const vshorts low = (vshorts)INTRINSIC(unpacklo_epi8)(next, (vraw){0});
        const vshorts high = (vshorts)INTRINSIC(unpackhi_epi8)(next, (vraw){0});
        min = INTRINSIC(min_epu8)(min, next);
        max = INTRINSIC(max_epu8)(max, next);
        sum += (vlongs)INTRINSIC(sad_epu8)(next, (vraw){0});
        squares += dot_pairs(low, low) + dot_pairs(high, high);
    }
    return (struct totals){.min = least_byte_of(min),
                           .max = 255 - least_byte_of(~max),
                           .sum = total_of_longs(sum),
                           .squares = total_of_longs(pair_sums(squares))};
}

/* Sums 16-bit numbers, after subtracting 32768 from each if they are unsigned. */
static ALWAYS_INLINE struct totals total_shorts(enum dtype dtype, const uint8_t *bytes,
                                                size_t rounds, size_t interleaved, size_t channel)
{
    const vraw sign = INTRINSIC(set1_epi16)(INT16_MIN);
    vraw min = ~sign, max = sign;
    vwords sum = {0};
    vlongs squares = {0};
    for (size_t round = 0; round < rounds; round++, bytes += interleaved * LANES) {
        vraw next = load_channel(bytes, 2, interleaved, channel);
        if (dtype == DTYPE_U16)
            next ^= sign;
        min = INTRINSIC(min_epi16)(min, next);
        max = INTRINSIC(max_epi16)(max, next);
        sum += dot_pairs((vshorts)next, (vshorts)INTRINSIC(set1_epi16)(1));
        squares += pair_sums(dot_pairs((vshorts)next, (vshorts)next));
    }
    return (struct totals){.min = least_of(min ^ sign) + INT16_MIN,
                           .max = INT16_MAX - least_of(max ^ ~sign),
                           .sum = (int32_t)total_of_longs(pair_sums(sum)),
                           .squares = total_of_longs(squares)};
}

static ALWAYS_INLINE struct sums sum_channel(enum dtype dtype, struct numbers block,
                                             size_t interleaved, size_t channel)
{
    const size_t per_vector = LANES / dtype_size(dtype);
    const size_t rounds = block.count / (interleaved * per_vector);
    const int64_t done = (int64_t)(rounds * per_vector);
    const int64_t offset = dtype == DTYPE_I8 ? -128 : dtype == DTYPE_U16 ? 32768 : 0;
    const struct totals part = dtype_size(dtype) == 1
                                   ? total_bytes(dtype, block.bytes, rounds, interleaved, channel)
                                   : total_shorts(dtype, block.bytes, rounds, interleaved, channel);
    const struct totals all = {.min = part.min + offset,
                               .max = part.max + offset,
                               .sum = part.sum + done * offset,
                               .squares = part.squares + (2 * part.sum + done * offset) * offset};
    return finish_integers(dtype, block, (size_t)done * interleaved + channel, interleaved, all);
}

static ALWAYS_INLINE void sum_short_integers(enum dtype dtype, struct numbers block,
                                             size_t interleaved, struct sums *sums)
{
    for (size_t channel = 0; channel < interleaved; channel++) {
        sums[channel] = interleaved == 1   ? sum_channel(dtype, block, 1, 0)
                        : interleaved == 2 ? sum_channel(dtype, block, 2, channel)
                        : interleaved == 3 ? sum_channel(dtype, block, 3, channel)
                                           : sum_channel(dtype, block, 4, channel);
    }
}

#endif
