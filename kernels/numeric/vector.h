/* Loads numbers of any type into vectors, STEP numbers at a time. The including file includes a
 * header from kernels/simd, and defines the type `vhalf` and the functions that change width. */
#ifndef KERNELS_NUMERIC_VECTOR_H
#define KERNELS_NUMERIC_VECTOR_H

#include "kernels/numeric/cpu.h"

enum {
    STEP = LANES / 4,
    HALF_STEP = STEP / 2,
};

typedef float vfloats __attribute__((vector_size(LANES)));
typedef float vhalf_floats __attribute__((vector_size(LANES / 2)));
typedef double vdoubles __attribute__((vector_size(LANES)));
typedef uint64_t vlongs __attribute__((vector_size(LANES)));

struct step {
    vdoubles halves[2];
};

static ALWAYS_INLINE vraw load_whole(const uint8_t *bytes)
{
    vraw whole;
    memcpy(&whole, bytes, sizeof whole);
    return whole;
}

static ALWAYS_INLINE vhalf load_half(const uint8_t *bytes)
{
    vhalf half;
    memcpy(&half, bytes, sizeof half);
    return half;
}

static ALWAYS_INLINE vdoubles splat_doubles(double value)
{
    return INTRINSIC(set1_pd)(value);
}

/* Gives all ones in each non-finite lane, as any vector comparison does. */
static ALWAYS_INLINE vwords non_finite_floats(vfloats values)
{
    return (vwords)(((vwords)values & 0x7f800000) == 0x7f800000);
}

static ALWAYS_INLINE vlongs non_finite_doubles(vdoubles values)
{
    return (vlongs)(((vlongs)values & 0x7ff0000000000000) == 0x7ff0000000000000);
}

static ALWAYS_INLINE bool is_exact_as_float(enum dtype dtype)
{
    return dtype_size(dtype) <= 2 || dtype == DTYPE_F32;
}

static ALWAYS_INLINE vraw load_short_integers(enum dtype dtype, const uint8_t *bytes)
{
    switch (dtype) {
    case DTYPE_U16:
        return INTRINSIC(cvtepu16_epi32)(load_half(bytes));
    case DTYPE_I16:
        return INTRINSIC(cvtepi16_epi32)(load_half(bytes));
    case DTYPE_I8:
        return INTRINSIC(cvtepi8_epi32)(load_quarter(bytes));
    case DTYPE_BOOL:
        return INTRINSIC(min_epu32)(INTRINSIC(cvtepu8_epi32)(load_quarter(bytes)),
                                    (vraw)splat_words(1));
    default:
        return INTRINSIC(cvtepu8_epi32)(load_quarter(bytes));
    }
}

static ALWAYS_INLINE vfloats load_float8(enum dtype dtype, const uint8_t *bytes)
{
    const vwords bits = (vwords)load_short_integers(DTYPE_U8, bytes);
    if (dtype == DTYPE_F8_E5M2)
        return INTRINSIC(cvtph_ps)(narrow_words(bits << 8));
    const vwords nan = (vwords)((bits & 0x7f) == 0x7f) & 0x7e00;
    return INTRINSIC(cvtph_ps)(narrow_words((bits & 0x80) << 8 | (bits & 0x7f) << 7 | nan)) * 256;
}

/* `dtype` must satisfy is_exact_as_float. */
static ALWAYS_INLINE vfloats load_floats(enum dtype dtype, const uint8_t *bytes)
{
    switch (dtype) {
    case DTYPE_F32:
        return (vfloats)load_whole(bytes);
    case DTYPE_F16:
        return INTRINSIC(cvtph_ps)(load_half(bytes));
    case DTYPE_BF16:
        return (vfloats)((vwords)load_short_integers(DTYPE_U16, bytes) << 16);
    case DTYPE_F8_E4M3:
    case DTYPE_F8_E5M2:
        return load_float8(dtype, bytes);
    default:
        return INTRINSIC(cvtepi32_ps)(load_short_integers(dtype, bytes));
    }
}

static ALWAYS_INLINE vdoubles widen_half(vhalf floats)
{
    return INTRINSIC(cvtps_pd)((vhalf_floats)floats);
}

static ALWAYS_INLINE struct step doubles_of(vfloats values)
{
    return (struct step){{widen_half(low_half((vraw)values)), widen_half(high_half((vraw)values))}};
}

/* Converts 64-bit integers to doubles. Each 32-bit half becomes the mantissa of a double with a
 * fixed exponent, and the resulting offsets are subtracted. Only the last addition rounds. */
static ALWAYS_INLINE vdoubles doubles_of_longs(vlongs bits, bool is_signed)
{
    const vlongs high = (bits >> 32 ^ (is_signed ? 1U << 31 : 0)) | 0x4530000000000000;
    const vlongs low = (bits & UINT32_MAX) | 0x4330000000000000;
    return (vdoubles)high - (0x1p84 + (is_signed ? 0x1p63 : 0) + 0x1p52) + (vdoubles)low;
}

static ALWAYS_INLINE vdoubles load_half_step(enum dtype dtype, const uint8_t *bytes)
{
    switch (dtype) {
    case DTYPE_F32:
        return widen_half(load_half(bytes));
    case DTYPE_I32:
        return INTRINSIC(cvtepi32_pd)(load_half(bytes));
    case DTYPE_U32:
        return (vdoubles)((vlongs)INTRINSIC(cvtepu32_epi64)(load_half(bytes)) |
                          0x4330000000000000) -
               0x1p52;
    case DTYPE_F64:
        return (vdoubles)load_whole(bytes);
    default:
        return doubles_of_longs((vlongs)load_whole(bytes), dtype == DTYPE_I64);
    }
}

static ALWAYS_INLINE struct step load_step(enum dtype dtype, const uint8_t *bytes)
{
    if (dtype_size(dtype) <= 2)
        return doubles_of(load_floats(dtype, bytes));
    return (struct step){{load_half_step(dtype, bytes),
                          load_half_step(dtype, bytes + HALF_STEP * dtype_size(dtype))}};
}

#endif
