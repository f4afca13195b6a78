/* Searches and casts with vectors. Each loop stops before the first step that has a match or a
 * number that does not fit, and the portable code continues from there. */
#ifndef KERNELS_NUMERIC_VECTOR_SCANS_H
#define KERNELS_NUMERIC_VECTOR_SCANS_H

#include "kernels/numeric/vector.h"

static ALWAYS_INLINE vfloats floats_of(struct step step, bool to_odd)
{
    vhalf halves[2];
    for (size_t i = 0; i < 2; i++) {
        vlongs bits = (vlongs)step.halves[i];
        if (to_odd)
            bits = (bits | ((bits & BITS_BELOW_STICKY) + BITS_BELOW_STICKY)) & ~BITS_BELOW_STICKY;
        halves[i] = (vhalf)INTRINSIC(cvtpd_ps)((vdoubles)bits);
    }
    return (vfloats)join_halves(halves[0], halves[1]);
}

static ALWAYS_INLINE vwords non_finite_in(enum dtype dtype, const uint8_t *bytes)
{
    if (!dtype_is_float(dtype))
        return splat_words(0);
    if (is_exact_as_float(dtype))
        return non_finite_floats(load_floats(dtype, bytes));
    /* Multiplying by zero gives zero for a finite number, and NaN for any other. */
    const struct step step = load_step(dtype, bytes);
    return non_finite_floats(
        floats_of((struct step){{step.halves[0] * 0, step.halves[1] * 0}}, false));
}

static ALWAYS_INLINE vbytes outside_in(enum dtype dtype, const uint8_t *bytes, struct bounds bounds)
{
    const struct step step = load_step(dtype, bytes);
    vlongs found = {0};
    for (size_t i = 0; i < 2; i++) {
        /* Adding this turns an infinity into NaN, for which both comparisons are false. */
        const vdoubles nothing = dtype_is_float(dtype) ? step.halves[i] * 0 : splat_doubles(-0.0);
        const vdoubles values = step.halves[i] + nothing;
        found |= (vlongs)(values < bounds.low) | (vlongs)(values > bounds.high);
    }
    return (vbytes)found;
}

static ALWAYS_INLINE void skip_of(enum dtype dtype, struct numbers numbers, struct search search,
                                  size_t *done)
{
    size_t i = 0;
    for (; i + STEP <= numbers.count; i += STEP) {
        const uint8_t *bytes = numbers.bytes + i * dtype_size(dtype);
        if (any(negative(search.non_finite ? (vbytes)non_finite_in(dtype, bytes)
                                           : outside_in(dtype, bytes, search.bounds))))
            break;
    }
    *done = i;
}

static size_t skip(struct numbers numbers, struct search search)
{
    size_t done;
    WITH_CONSTANT_DTYPE(numbers.dtype, skip_of, numbers, search, &done)
    return done;
}

static ALWAYS_INLINE struct step load_quotients(enum dtype from, const uint8_t *bytes,
                                                double divisor)
{
    const struct step step = load_step(from, bytes);
    return divisor == 1 ? step
                        : (struct step){{step.halves[0] / divisor, step.halves[1] / divisor}};
}

/* The next two functions return true if all numbers of the step fit. Any NaN is written as the
 * standard quiet NaN. */
static ALWAYS_INLINE bool store_doubles(uint8_t *out, struct step step, struct step source)
{
    vlongs overflowed = {0};
    for (size_t i = 0; i < 2; i++) {
        vlongs bits = (vlongs)step.halves[i];
        const vlongs nan = (vlongs)((vdoubles)bits != step.halves[i]);
        bits = (bits & ~nan) | (nan & 0x7ff8000000000000);
        memcpy(out + i * LANES, &bits, sizeof bits);
        overflowed |= non_finite_doubles(step.halves[i]) & ~non_finite_doubles(source.halves[i]);
    }
    return !any(negative((vbytes)overflowed));
}

static ALWAYS_INLINE bool store_floats(enum dtype to, uint8_t *out, vfloats values, enum dtype from,
                                       const uint8_t *source)
{
    const float limit = to == DTYPE_F32 ? INFINITY : to == DTYPE_F16 ? 65520 : 0x1.ffp127F;
    vwords bits = (vwords)values;
    const vwords beyond = ~(vwords)((vfloats)(bits & INT32_MAX) < limit);
    if (any(negative((vbytes)beyond))) {
        if (any(negative((vbytes)(beyond & ~non_finite_in(from, source)))))
            return false;
        const vwords nan = (vwords)((bits & INT32_MAX) > 0x7f800000);
        bits = (bits & ~nan) | (nan & 0x7fc00000);
    }
    if (to == DTYPE_F32) {
        memcpy(out, &bits, sizeof bits);
        return true;
    }
    const vhalf halves = to == DTYPE_F16
                             ? INTRINSIC(cvtps_ph)((vfloats)bits, _MM_FROUND_TO_NEAREST_INT)
                             : narrow_words((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    memcpy(out, &halves, sizeof halves);
    return true;
}

static ALWAYS_INLINE bool cast_step(enum dtype from, const uint8_t *in, double divisor,
                                    enum dtype to, uint8_t *out)
{
    if (to == DTYPE_F64)
        return store_doubles(out, load_quotients(from, in, divisor), load_step(from, in));
    if (is_exact_as_float(from) && divisor == 1)
        return store_floats(to, out, load_floats(from, in), from, in);
    /* None of these 256 quotients is near enough to a tie for double rounding to change it. */
    if (from == DTYPE_U8 && divisor == 255)
        return store_floats(to, out, load_floats(from, in) / 255, from, in);
    return store_floats(to, out, floats_of(load_quotients(from, in, divisor), to != DTYPE_F32),
                        from, in);
}

static ALWAYS_INLINE void cast_to_float_of(enum dtype from, struct numbers numbers, double divisor,
                                           enum dtype to, uint8_t *out, size_t *done)
{
    const size_t size = dtype_size(to);
    const bool rounds_twice = !dtype_is_float(from) && dtype_size(from) == 8 && to != DTYPE_F64;
    size_t i = 0;
    while (!rounds_twice && i + STEP <= numbers.count &&
           cast_step(from, numbers.bytes + i * dtype_size(from), divisor, to, out + i * size))
        i += STEP;
    *done = i;
}

static size_t cast_to_float(struct numbers numbers, double divisor, enum dtype to, uint8_t *out)
{
    size_t done;
    WITH_CONSTANT_DTYPE(numbers.dtype, cast_to_float_of, numbers, divisor, to, out, &done)
    return done;
}

#endif
