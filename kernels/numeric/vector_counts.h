/* Counts numbers and decodes one-hot rows with vectors. */
#ifndef KERNELS_NUMERIC_VECTOR_COUNTS_H
#define KERNELS_NUMERIC_VECTOR_COUNTS_H

#include "kernels/numeric/vector_integers.h"

/* Adding 2^52 rounds a smaller magnitude to a whole number, and a larger one has no fraction. */
static ALWAYS_INLINE vlongs fractional_lanes(vdoubles values)
{
    const vdoubles magnitudes = (vdoubles)((vlongs)values & INT64_MAX);
    return (vlongs)((magnitudes < 0x1p52) & (magnitudes + 0x1p52 - 0x1p52 != magnitudes));
}

/* A comparison gives -1 in each lane where it holds, so subtracting it counts those lanes. */
static ALWAYS_INLINE void count_steps(enum dtype dtype, struct numbers numbers,
                                      const struct bounds *ranges, struct number_counts *counts)
{
    vlongs below[COUNTED_RANGES] = {0}, above[COUNTED_RANGES] = {0}, fractional = {0};
    for (size_t first = 0; first + STEP <= numbers.count; first += STEP) {
        const struct step step = load_step(dtype, numbers.bytes + first * dtype_size(dtype));
        for (size_t i = 0; i < 2; i++) {
            for (size_t range = 0; range < COUNTED_RANGES; range++) {
                below[range] -= (vlongs)(step.halves[i] < ranges[range].low);
                above[range] -= (vlongs)(step.halves[i] > ranges[range].high);
            }
            if (dtype_is_float(dtype))
                fractional -= fractional_lanes(step.halves[i]);
        }
    }
    for (size_t range = 0; range < COUNTED_RANGES; range++) {
        counts->below[range] += (uint64_t)total_of_longs(below[range]);
        counts->above[range] += (uint64_t)total_of_longs(above[range]);
    }
    counts->fractional += (uint64_t)total_of_longs(fractional);
}

static size_t count_numbers(struct numbers numbers, const struct bounds *ranges,
                            struct number_counts *counts)
{
    WITH_CONSTANT_DTYPE(numbers.dtype, count_steps, numbers, ranges, counts)
    return numbers.count - numbers.count % STEP;
}

static ALWAYS_INLINE unsigned step_equal_to(struct step step, double value)
{
    return lanes_equal_to(step.halves[0], value) | lanes_equal_to(step.halves[1], value)
                                                       << HALF_STEP;
}

/* Loads a step that may reach past the last number. */
static ALWAYS_INLINE struct step load_padded_step(enum dtype dtype, struct numbers numbers,
                                                  size_t first)
{
    const uint8_t *bytes = numbers.bytes + first * dtype_size(dtype);
    if (first + STEP <= numbers.count)
        return load_step(dtype, bytes);
    uint8_t padded[STEP * sizeof(double)] = {0};
    memcpy(padded, bytes, (numbers.count - first) * dtype_size(dtype));
    return load_step(dtype, padded);
}

static ALWAYS_INLINE void decode_one_hot_of(enum dtype dtype, struct numbers numbers, size_t rows,
                                            int64_t *indices)
{
    const size_t width = numbers.count / rows;
    for (size_t row = 0, first = 0; row < rows; row++, first += width) {
        size_t nonzero = 0, index = 0;
        unsigned others = 0;
        for (size_t i = 0; i < width; i += STEP) {
            const struct step step = load_padded_step(dtype, numbers, first + i);
            const unsigned in_row = (1U << min_u64(width - i, STEP)) - 1;
            const unsigned found = ~step_equal_to(step, 0) & in_row;
            others |= found & ~step_equal_to(step, 1);
            nonzero += (size_t)count_bits(found);
            index += (found != 0) * (i + (size_t)trailing_zeros(found | 1U << STEP));
        }
        indices[row] = nonzero == 1 && !others ? (int64_t)index : -1;
    }
}

static void decode_one_hot(struct numbers numbers, size_t rows, int64_t *indices)
{
    WITH_CONSTANT_DTYPE(numbers.dtype, decode_one_hot_of, numbers, rows, indices)
}

#endif
