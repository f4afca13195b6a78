/* Declares the numeric kernels that have one version for each instruction set. */
#ifndef KERNELS_NUMERIC_CPU_H
#define KERNELS_NUMERIC_CPU_H

#include "kernels/numeric/numeric.h"
#include "kernels/numeric/order.h"

/* Describes a search for non-finite numbers, or else for finite numbers outside `bounds`. */
struct search {
    bool non_finite;
    struct bounds bounds;
};

struct numeric_kernels {
    /* Writes one struct sums for each channel. `frames` has one entry for each channel, or is NULL
     * to sum the values unchanged. */
    void (*sum_block)(struct numbers block, size_t interleaved, const struct frame *frames,
                      struct sums *sums);
    void (*sum_rows)(struct numbers numbers, size_t width, double *sums);
    void (*decode_one_hot)(struct numbers numbers, size_t rows, int64_t *indices);
    /* The rest may be NULL. They return the number of elements that they handled, and the portable
     * code continues from there. */
    size_t (*count)(struct numbers numbers, const struct bounds *ranges,
                    struct number_counts *counts);
    size_t (*skip)(struct numbers numbers, struct search search);
    size_t (*cast_to_float)(struct numbers numbers, double divisor, enum dtype to, uint8_t *out);
};

extern const struct numeric_kernels numeric_avx2_kernels, numeric_avx512_kernels;

const struct numeric_kernels *numeric_kernels_for(enum simd_level level);

/* A constant channel count lets the compiler vectorise the common cases. */
static inline void fold_block(struct lanes *lanes, size_t interleaved, struct sums *sums)
{
    if (interleaved == 1)
        fold_lanes(lanes, 1, sums);
    else if (interleaved == 3)
        fold_lanes(lanes, 3, sums);
    else
        fold_lanes(lanes, interleaved, sums);
}

/* Adds the block's elements from `first` on to the lanes, and folds the lanes. `first` must be a
 * multiple of the number of lanes. */
static ALWAYS_INLINE void finish_block(enum dtype dtype, struct numbers block, size_t first,
                                       size_t interleaved, const struct frame *frames,
                                       struct lanes *lanes, struct sums *sums)
{
    const size_t round = lane_count(interleaved);
    for (size_t lane = 0; lane < round && first + lane < block.count; lane++) {
        const struct frame *frame = frames ? &frames[lane % interleaved] : NULL;
        struct sums own = get_lane(lanes, lane);
        for (size_t i = first + lane; i < block.count; i += round)
            own = sums_with(own, value_at(dtype, block.bytes, i), frame);
        set_lane(lanes, lane, own);
    }
    fold_block(lanes, interleaved, sums);
}

struct totals {
    int64_t min, max, sum, squares;
};

/* Adds one channel of a block of short integers, from element `first` on. */
static ALWAYS_INLINE struct sums finish_integers(enum dtype dtype, struct numbers block,
                                                 size_t first, size_t interleaved,
                                                 struct totals all)
{
    int32_t min = (int32_t)all.min, max = (int32_t)all.max, sum = 0;
    for (size_t i = first; i < block.count; i += interleaved) {
        const int32_t value = (int32_t)integer_at(dtype, block.bytes, i);
        min = value < min ? value : min;
        max = value > max ? value : max;
        sum += value;
        all.squares += (uint32_t)value * (uint32_t)value;
    }
    const size_t count = block.count / interleaved;
    return (struct sums){.count = (double)count,
                         .min = min,
                         .max = max,
                         .sum = (double)(all.sum + sum),
                         .squares = (double)all.squares};
}

/* A double is converted to a 16-bit float by way of a float. If these low bits are first ORed into
 * the bit above them (the sticky bit), the first conversion is exact, and the second rounds as a
 * direct conversion would. */
#define BITS_BELOW_STICKY (((uint64_t)1 << 39) - 1)

#endif
