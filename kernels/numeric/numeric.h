/* Checks and statistics over runs of numbers. Every device gives the same results, to the bit. */
#ifndef KERNELS_NUMERIC_NUMERIC_H
#define KERNELS_NUMERIC_NUMERIC_H

#include "kernels/compute.h"
#include "kernels/numeric/dtype.h"

enum {
    MAX_CHANNELS = 4,
};

struct numbers {
    enum dtype dtype;
    const uint8_t *bytes;
    size_t count;
};

/* Of finite values. Zeros stand for none. */
struct moments {
    uint64_t count;
    double min, max, mean;
    double squares; /* The sum of squared distances from the mean; infinite if that overflows. */
};

/* Element i belongs to channel i / plane % count. The numbers fill all channels equally. */
struct channels {
    size_t count; /* From 1 to MAX_CHANNELS. */
    size_t plane;
};

struct summary {
    uint64_t non_finite;
    struct moments channels[MAX_CHANNELS];
};

/* Both ends are inside. */
struct bounds {
    double low, high;
};

void moments_merge(struct moments *into, const struct moments *from);

/* The screen: it tells whether any value needs a closer look, and gives the statistics. */
struct summary numeric_summarize(struct compute *compute, struct numbers numbers,
                                 struct channels channels);
/* One sum for each `width` numbers, taken in double precision. */
void numeric_row_sums(struct compute *compute, struct numbers numbers, size_t width, double *sums);

/* These two return the first such index, or the count. */
size_t numeric_find_non_finite(struct numbers numbers);
/* Passes over what is not finite. */
size_t numeric_find_outside(struct numbers numbers, struct bounds bounds);

double numeric_value(struct numbers numbers, size_t index);
void numeric_to_doubles(struct numbers numbers, double *out);

/* Writes each number over `divisor` as `to`, rounded to the nearest and ties to even. Stops at the
 * first that does not fit and returns its index, or else the count. Into a float, a finite number
 * fits if it stays finite; into an integer or a bool, a whole number in its range. */
size_t numeric_cast(const struct compute *compute, struct numbers numbers, double divisor,
                    enum dtype to, uint8_t *out);

#endif
