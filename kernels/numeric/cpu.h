/* The kernels that each instruction set has its own form of. */
#ifndef KERNELS_NUMERIC_CPU_H
#define KERNELS_NUMERIC_CPU_H

#include "kernels/numeric/numeric.h"
#include "kernels/numeric/order.h"

/* Non-finite numbers are sought, or else finite ones out of bounds. */
struct search {
    bool non_finite;
    struct bounds bounds;
};

struct numeric_kernels {
    /* One sum and one frame for each channel. Without frames the values are summed as they are. */
    void (*sum_block)(struct numbers block, size_t interleaved, const struct frame *frames,
                      struct sums *sums);
    void (*sum_rows)(struct numbers numbers, size_t width, double *sums);
    /* These two may be NULL. They return how far they came, and the portable code goes on. */
    size_t (*skip)(struct numbers numbers, struct search search);
    size_t (*cast_to_float)(struct numbers numbers, double divisor, enum dtype to, uint8_t *out);
};

extern const struct numeric_kernels numeric_avx2_kernels, numeric_avx512_kernels;

const struct numeric_kernels *numeric_kernels_for(enum simd_level level);

/* With a constant count the folds become vector code. */
static inline void fold_block(struct lanes *lanes, size_t interleaved, struct sums *sums)
{
    if (interleaved == 1)
        fold_lanes(lanes, 1, sums);
    else if (interleaved == 3)
        fold_lanes(lanes, 3, sums);
    else
        fold_lanes(lanes, interleaved, sums);
}

/* Deals out the block from element `first` on, which starts a round, and folds the lanes. */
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
    return (struct sums){(double)count, min, max, (double)(all.sum + sum), (double)all.squares};
}

/* A double reaches a 16-bit float by way of a float. With these bits gathered into the one above
 * them, the first step is exact and the second rounds as if it were the only one. */
#define BITS_BELOW_STICKY (((uint64_t)1 << 39) - 1)

#endif
