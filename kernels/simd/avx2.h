/* Vector operations on 32 byte lanes. avx512.h has the same names, and documents them. */
#ifndef KERNELS_SIMD_AVX2_H
#define KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#define LANES 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i vraw;

#include "kernels/simd/lanes.h"

typedef vbytes vmask; /* Each lane is 0xff for true or 0 for false. */

#define BYTE_TABLE(...) ((vbytes){__VA_ARGS__, __VA_ARGS__})
#define WORD_TABLE(entry) ((vwords)(vbytes){SIXTEEN_OF(entry), SIXTEEN_OF(entry)})

static ALWAYS_INLINE vbytes byte_table(uint64_t low, uint64_t high)
{
    return (vbytes)_mm256_set_epi64x((long long)high, (long long)low, (long long)high,
                                     (long long)low);
}

static ALWAYS_INLINE vbytes load_table(const void *sixteen)
{
    return (vbytes)_mm256_broadcastsi128_si256(load_16(sixteen));
}

static ALWAYS_INLINE vwords look_up_words(vwords table, vwords index)
{
    return (vwords)look_up((vbytes)table, (vbytes)(index & 15)) & 255;
}

static ALWAYS_INLINE vmask no_lanes(void)
{
    return splat(0);
}

static ALWAYS_INLINE uint64_t lane_bits(vmask mask)
{
    return (uint32_t)_mm256_movemask_epi8((vraw)mask);
}

static ALWAYS_INLINE bool any(vmask mask)
{
    return lane_bits(mask) != 0;
}

static ALWAYS_INLINE vmask equal(vbytes a, vbytes b)
{
    return (vmask)_mm256_cmpeq_epi8((vraw)a, (vraw)b);
}

static ALWAYS_INLINE vmask less(vbytes a, vbytes b)
{
    return (vmask)_mm256_cmpgt_epi8((vraw)b, (vraw)a);
}

static ALWAYS_INLINE vmask negative(vbytes a)
{
    return less(a, splat(0));
}

static ALWAYS_INLINE vmask nonzero(vbytes a)
{
    return ~equal(a, splat(0));
}

static ALWAYS_INLINE vbytes pick(vmask mask, vbytes if_set, vbytes otherwise)
{
    return (vbytes)_mm256_blendv_epi8((vraw)otherwise, (vraw)if_set, (vraw)mask);
}

static ALWAYS_INLINE vbytes keep(vmask mask, vbytes a)
{
    return mask & a;
}

static ALWAYS_INLINE vbytes count_where(vmask mask, vbytes counts)
{
    return counts - mask;
}

static ALWAYS_INLINE vbytes times_sign(vbytes a, vbytes sign)
{
    return (vbytes)_mm256_sign_epi8((vraw)a, (vraw)sign);
}

/* Isolates the lowest set bit and converts it to a float, whose exponent gives its position. */
static ALWAYS_INLINE vwords first_set_bit(vwords a)
{
    a |= 1U << 30;
    return ((vwords)_mm256_cvtepi32_ps((vraw)(a & -a)) >> 23) - 126;
}

static ALWAYS_INLINE vwords shift_across(vwords low, vwords high, vwords count)
{
    return shift_down(low, count) | (vwords)_mm256_sllv_epi32((vraw)high, (vraw)(32 - count));
}

static ALWAYS_INLINE vraw load_strided(const uint8_t *bytes, size_t stride)
{
    return _mm256_set_m128i(load_16(bytes + stride), load_16(bytes));
}

#endif
