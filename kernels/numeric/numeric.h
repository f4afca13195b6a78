/* Checks, summarises and casts arrays of numbers. Every device gives bit-identical results. */
#ifndef KERNELS_NUMERIC_NUMERIC_H
#define KERNELS_NUMERIC_NUMERIC_H

#include <math.h>

#include "kernels/compute.h"
#include "kernels/numeric/dtype.h"

enum {
    MAX_CHANNELS = 4,
    COUNTED_RANGES = 2,
};

struct numbers {
    enum dtype dtype;
    const uint8_t *bytes;
    size_t count;
};

/* Statistics of the finite values. A zeroed struct means that there are none. */
struct moments {
    uint64_t count;
    double min, max, mean;
    double squares; /* The sum of squared distances from the mean; infinite if that overflows. */
};

/* Element i belongs to channel i / plane % count. All channels must have equally many elements. */
struct channels {
    size_t count; /* From 1 to MAX_CHANNELS. */
    size_t plane;
};

struct summary {
    uint64_t non_finite;
    struct moments channels[MAX_CHANNELS];
};

/* Both ends are inclusive. */
struct bounds {
    double low, high;
};

/* Tells how many numbers lie on each side of each range, and how many have a fraction. NaN adds to
 * none of these, and an infinity has no fraction. */
struct number_counts {
    uint64_t below[COUNTED_RANGES], above[COUNTED_RANGES];
    uint64_t fractional;
};

static inline void count_number(struct number_counts *counts, double value,
                                const struct bounds ranges[COUNTED_RANGES])
{
    for (size_t i = 0; i < COUNTED_RANGES; i++) {
        counts->below[i] += value < ranges[i].low;
        counts->above[i] += value > ranges[i].high;
    }
    counts->fractional += fabs(value) < 0x1p52 && value != (double)(int64_t)value;
}

void moments_merge(struct moments *into, const struct moments *from);

/* Computes each channel's statistics and counts the non-finite values. The result tells the caller
 * whether it needs the searches below. */
struct summary numeric_summarize(struct compute *compute, struct numbers numbers,
                                 struct channels channels);
/* Writes the sum of each row of `width` numbers, computed in double precision. */
void numeric_row_sums(struct compute *compute, struct numbers numbers, size_t width, double *sums);

/* These two return the index of the first such number, or the count if there is none. */
size_t numeric_find_non_finite(struct numbers numbers);
/* Non-finite numbers are ignored. */
size_t numeric_find_outside(struct numbers numbers, struct bounds bounds);

/* Does what count_number does for each of the numbers. */
struct number_counts numeric_count(struct numbers numbers,
                                   const struct bounds ranges[COUNTED_RANGES]);
/* For each of the equally long rows, writes the index of its 1 if all its other numbers are 0, and
 * otherwise -1. */
void numeric_decode_one_hot(const struct compute *compute, struct numbers numbers, size_t rows,
                            int64_t *indices);

double numeric_value(struct numbers numbers, size_t index);
void numeric_to_doubles(struct numbers numbers, double *out);

/* Divides each number by `divisor` and writes it as type `to`, rounding to nearest with ties to
 * even. Stops at the first number that does not fit and returns its index, or else returns the
 * count. A finite number fits a float type if it stays finite. It fits an integer or a bool if it
 * is whole and in range. */
size_t numeric_cast(const struct compute *compute, struct numbers numbers, double divisor,
                    enum dtype to, uint8_t *out);

#endif
