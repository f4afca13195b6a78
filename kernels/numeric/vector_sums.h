/* Computes the sums of order.h with vectors. A block is read once for each strip of STEP lanes, so
 * that the running sums stay in registers. */
#ifndef KERNELS_NUMERIC_VECTOR_SUMS_H
#define KERNELS_NUMERIC_VECTOR_SUMS_H

#include "kernels/numeric/vector_integers.h"

enum {
    PREFETCH_BYTES = 1024,
};

struct strip {
    const uint8_t *bytes;
    size_t rounds, stride; /* The stride is in bytes. */
    size_t first_lane;
};

struct strip_sums {
    struct step count, min, max, sum, squares;
};

static ALWAYS_INLINE struct step splat_step(double value)
{
    return (struct step){{splat_doubles(value), splat_doubles(value)}};
}

/* Sums a type that is exact as a float. Its square is exact as a double, so a fused multiply-add
 * changes nothing. Without `skips_non_finite`, a non-finite value makes the sum non-finite. */
static ALWAYS_INLINE struct strip_sums sum_floats(enum dtype dtype, struct strip strip,
                                                  bool skips_non_finite)
{
    vfloats min = INTRINSIC(set1_ps)(INFINITY), max = -min;
    vwords count = splat_words((int)strip.rounds);
    struct step sum = splat_step(0), squares = sum;
#pragma GCC unroll 2
    for (size_t round = 0; round < strip.rounds; round++, strip.bytes += strip.stride) {
        __builtin_prefetch(strip.bytes + PREFETCH_BYTES);
        vfloats values = load_floats(dtype, strip.bytes);
        struct step terms = load_step(dtype, strip.bytes);
        if (skips_non_finite) {
            const vwords left_out = non_finite_floats(values);
            count += left_out;
            terms = doubles_of((vfloats)((vwords)values & ~left_out));
            values = (vfloats)((vwords)values | left_out);
        }
        /* These instructions return their second operand if the first is a NaN. */
        min = INTRINSIC(min_ps)(values, min);
        max = INTRINSIC(max_ps)(values, max);
        for (size_t i = 0; i < 2; i++) {
            sum.halves[i] += terms.halves[i];
            squares.halves[i] =
                INTRINSIC(fmadd_pd)(terms.halves[i], terms.halves[i], squares.halves[i]);
        }
    }
    return (struct strip_sums){.count = doubles_of(INTRINSIC(cvtepi32_ps)((vraw)count)),
                               .min = doubles_of(min),
                               .max = doubles_of(max),
                               .sum = sum,
                               .squares = squares};
}

static ALWAYS_INLINE struct strip_sums sum_doubles(enum dtype dtype, struct strip strip,
                                                   bool skips_non_finite, const struct step *scale,
                                                   const struct step *origin)
{
    struct strip_sums sums = {.count = splat_step((double)strip.rounds),
                              .min = splat_step(INFINITY),
                              .max = splat_step(-INFINITY),
                              .sum = splat_step(0),
                              .squares = splat_step(0)};
    for (size_t round = 0; round < strip.rounds; round++, strip.bytes += strip.stride) {
        const struct step step = load_step(dtype, strip.bytes);
        for (size_t i = 0; i < 2; i++) {
            vdoubles values = step.halves[i];
            vdoubles terms = scale ? values * scale->halves[i] - origin->halves[i] : values;
            if (skips_non_finite) {
                const vlongs left_out = non_finite_doubles(values);
                sums.count.halves[i] -= (vdoubles)((vlongs)splat_doubles(1) & left_out);
                terms = (vdoubles)((vlongs)terms & ~left_out);
                values = (vdoubles)((vlongs)values | left_out);
            }
            sums.min.halves[i] = INTRINSIC(min_pd)(values, sums.min.halves[i]);
            sums.max.halves[i] = INTRINSIC(max_pd)(values, sums.max.halves[i]);
            sums.sum.halves[i] += terms;
            sums.squares.halves[i] += terms * terms;
        }
    }
    return sums;
}

static ALWAYS_INLINE struct strip_sums sum_in_frames(enum dtype dtype, struct strip strip,
                                                     size_t interleaved, const struct frame *frames)
{
    struct step scale = splat_step(1), origin = splat_step(0);
    for (size_t i = 0; i < STEP; i++) {
        const struct frame *frame = &frames[(strip.first_lane + i) % interleaved];
        scale.halves[i / HALF_STEP][i % HALF_STEP] = frame->scale;
        origin.halves[i / HALF_STEP][i % HALF_STEP] = frame->origin;
    }
    return sum_doubles(dtype, strip, dtype_is_float(dtype), &scale, &origin);
}

static ALWAYS_INLINE struct strip_sums sum_plainly(enum dtype dtype, struct strip strip,
                                                   bool skips_non_finite)
{
    return is_exact_as_float(dtype) ? sum_floats(dtype, strip, skips_non_finite)
                                    : sum_doubles(dtype, strip, skips_non_finite, NULL, NULL);
}

static ALWAYS_INLINE void store_step(double *out, struct step step)
{
    INTRINSIC(storeu_pd)(out, step.halves[0]);
    INTRINSIC(storeu_pd)(out + HALF_STEP, step.halves[1]);
}

static ALWAYS_INLINE void store_strip(struct lanes *lanes, size_t first, struct strip_sums sums)
{
    store_step(lanes->count + first, sums.count);
    store_step(lanes->min + first, sums.min);
    store_step(lanes->max + first, sums.max);
    store_step(lanes->sum + first, sums.sum);
    store_step(lanes->squares + first, sums.squares);
}

static ALWAYS_INLINE void sum_block_of(enum dtype dtype, struct numbers block, size_t interleaved,
                                       const struct frame *frames, struct sums *sums)
{
    if (is_short_integer(dtype)) {
        sum_short_integers(dtype, block, interleaved, sums);
        return;
    }
    const size_t size = dtype_size(dtype), round = lane_count(interleaved);
    const size_t rounds = block.count / round;
    struct lanes lanes;
    bool skips_non_finite = false;
    for (size_t lane = 0; lane < round; lane += STEP) {
        const struct strip strip = {.bytes = block.bytes + lane * size,
                                    .rounds = rounds,
                                    .stride = round * size,
                                    .first_lane = lane};
        if (frames) {
            store_strip(&lanes, lane, sum_in_frames(dtype, strip, interleaved, frames));
            continue;
        }
        if (!skips_non_finite) {
            const struct strip_sums found = sum_plainly(dtype, strip, false);
            const vlongs non_finite_sums =
                non_finite_doubles(found.sum.halves[0] + found.sum.halves[1]);
            skips_non_finite = dtype_is_float(dtype) && any(nonzero((vbytes)non_finite_sums));
            store_strip(&lanes, lane, found);
        }
        if (skips_non_finite)
            store_strip(&lanes, lane, sum_plainly(dtype, strip, true));
    }
    finish_block(dtype, block, rounds * round, interleaved, frames, &lanes, sums);
}

static void sum_block(struct numbers block, size_t interleaved, const struct frame *frames,
                      struct sums *sums)
{
    WITH_CONSTANT_DTYPE(block.dtype, sum_block_of, block, interleaved, frames, sums)
}

static ALWAYS_INLINE double sum_row_lanes(enum dtype dtype, const uint8_t *row, size_t width)
{
    vdoubles lanes[SUM_LANES / HALF_STEP] = {0};
    for (size_t first = 0; first + SUM_LANES <= width; first += SUM_LANES) {
        for (size_t i = 0; i < SUM_LANES / STEP; i++) {
            const struct step step = load_step(dtype, row + (first + i * STEP) * dtype_size(dtype));
            lanes[2 * i] += step.halves[0];
            lanes[2 * i + 1] += step.halves[1];
        }
    }
    for (size_t half = COUNT_OF(lanes) / 2; half > 0; half /= 2) {
        for (size_t i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    }
    double last[HALF_STEP];
    memcpy(last, lanes, sizeof last);
    return fold_row_lanes(last, HALF_STEP);
}

static ALWAYS_INLINE void sum_rows_of(enum dtype dtype, struct numbers numbers, size_t width,
                                      double *sums)
{
    for (size_t first = 0; first + width <= numbers.count; first += width) {
        const uint8_t *row = numbers.bytes + first * dtype_size(dtype);
        *sums++ =
            finish_row(dtype, row, width, width < SUM_LANES ? 0 : sum_row_lanes(dtype, row, width));
    }
}

static void sum_rows(struct numbers numbers, size_t width, double *sums)
{
    WITH_CONSTANT_DTYPE(numbers.dtype, sum_rows_of, numbers, width, sums)
}

#endif
