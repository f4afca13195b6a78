/* Vector operations on 64 byte lanes. They need AVX-512 F, BW, VBMI, VBMI2 and VPOPCNTDQ. avx2.h
 * has the same names, so one kernel source compiles for both. */
#ifndef KERNELS_SIMD_AVX512_H
#define KERNELS_SIMD_AVX512_H

#include <immintrin.h>

#define LANES 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i vraw;
typedef __mmask64 vmask; /* One boolean for each lane. Combine masks with &, | and ~. */

#include "kernels/simd/lanes.h"

/* Makes a table of sixteen bytes for look_up. */
#define BYTE_TABLE(...) ((vbytes){__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__})
/* Makes a table of entry(0) to entry(15) for look_up_words. Each entry must be under 256. */
#define WORD_TABLE(entry) ((vwords){SIXTEEN_OF(entry)})

static ALWAYS_INLINE vbytes byte_table(uint64_t low, uint64_t high)
{
    return (vbytes)_mm512_set4_epi64((long long)high, (long long)low, (long long)high,
                                     (long long)low);
}

static ALWAYS_INLINE vbytes load_table(const void *sixteen)
{
    return (vbytes)_mm512_broadcast_i32x4(load_16(sixteen));
}

static ALWAYS_INLINE vbytes look_up_128(const vbytes *table, vbytes index)
{
    return (vbytes)_mm512_permutex2var_epi8((vraw)table[0], (vraw)index, (vraw)table[1]);
}

/* Looks up each word by the low four bits of its index. */
static ALWAYS_INLINE vwords look_up_words(vwords table, vwords index)
{
    return (vwords)_mm512_permutexvar_epi32((vraw)index, (vraw)table);
}

static ALWAYS_INLINE vmask no_lanes(void)
{
    return 0;
}

static ALWAYS_INLINE uint64_t lane_bits(vmask mask)
{
    return mask;
}

static ALWAYS_INLINE bool any(vmask mask)
{
    return mask != 0;
}

static ALWAYS_INLINE vmask equal(vbytes a, vbytes b)
{
    return _mm512_cmpeq_epi8_mask((vraw)a, (vraw)b);
}

static ALWAYS_INLINE vmask less(vbytes a, vbytes b)
{
    return _mm512_cmplt_epi8_mask((vraw)a, (vraw)b);
}

static ALWAYS_INLINE vmask negative(vbytes a)
{
    return _mm512_movepi8_mask((vraw)a);
}

static ALWAYS_INLINE vmask nonzero(vbytes a)
{
    return _mm512_test_epi8_mask((vraw)a, (vraw)a);
}

static ALWAYS_INLINE vbytes pick(vmask mask, vbytes if_set, vbytes otherwise)
{
    return (vbytes)_mm512_mask_blend_epi8(mask, (vraw)otherwise, (vraw)if_set);
}

/* Returns `a` where the mask is set, and 0 elsewhere. */
static ALWAYS_INLINE vbytes keep(vmask mask, vbytes a)
{
    return (vbytes)_mm512_maskz_mov_epi8(mask, (vraw)a);
}

static ALWAYS_INLINE vbytes count_where(vmask mask, vbytes counts)
{
    return (vbytes)_mm512_mask_add_epi8((vraw)counts, mask, (vraw)counts, (vraw)splat(1));
}

/* Multiplies each lane by its `sign`, which is 1, 0 or -1. */
static ALWAYS_INLINE vbytes times_sign(vbytes a, vbytes sign)
{
    return keep(nonzero(sign), pick(negative(sign), -a, a));
}

/* Returns the position of each word's lowest set bit, counting from 1. The result is at least 31 if
 * none of the low 30 bits is set. */
static ALWAYS_INLINE vwords first_set_bit(vwords a)
{
    return (vwords)_mm512_popcnt_epi32((vraw)(a ^ (a - 1)));
}

/* Shifts the 64-bit pair high:low right by 1 to 31 bits, and returns the low word. */
static ALWAYS_INLINE vwords shift_across(vwords low, vwords high, vwords count)
{
    return (vwords)_mm512_shrdv_epi32((vraw)low, (vraw)high, (vraw)count);
}

static ALWAYS_INLINE vraw load_strided(const uint8_t *bytes, size_t stride)
{
    vraw row = _mm512_castsi128_si512(load_16(bytes));
    row = _mm512_inserti32x4(row, load_16(bytes + stride), 1);
    row = _mm512_inserti32x4(row, load_16(bytes + 2 * stride), 2);
    return _mm512_inserti32x4(row, load_16(bytes + 3 * stride), 3);
}

#endif
