/* Defines the order of summation that every device follows, so that all round alike.
 *
 * The numbers are cut into blocks. Element i of a block goes to lane i % lane_count, and each lane
 * adds its elements in order. The upper half of the lanes is then added to the lower half (folded),
 * until one lane is left for each channel. The build forbids the compilers to fuse a multiplication
 * with an addition. */
#ifndef KERNELS_NUMERIC_ORDER_H
#define KERNELS_NUMERIC_ORDER_H

#include "kernels/numeric/value.h"

enum {
    BLOCK_BYTES = 24 * 1024, /* A block stays in the L1 cache for a second pass. */
    SUM_LANES = 16,
    MAX_LANES = 3 * SUM_LANES,
};

/* Describes how the numbers are cut into blocks. They are seen as `records` records of `planes`
 * planes, with `plane` elements each. Interleaved channels count as one record with one plane. */
struct block_plan {
    enum dtype dtype;
    size_t interleaved; /* The number of channels within a plane. */
    size_t records, planes, plane;
    size_t blocks_per_plane, planes_per_block; /* At least one of these is 1. */
};

/* A block is either part of one plane, or the same plane of several records. All members count
 * elements. */
struct plane_block {
    size_t channel; /* The first channel, if several are interleaved. */
    size_t first, runs, run_length, run_stride;
};

static inline HOST_DEVICE struct plane_block block_at(const struct block_plan *block_plan,
                                                      size_t index)
{
    const size_t most = BLOCK_BYTES / dtype_size(block_plan->dtype);
    const size_t plane = index / block_plan->blocks_per_plane;
    const size_t skipped = index % block_plan->blocks_per_plane * most;
    const size_t record = plane / block_plan->planes * block_plan->planes_per_block;
    const size_t records_left = block_plan->records - record, left = block_plan->plane - skipped;
    struct plane_block block;
    block.channel = plane % block_plan->planes;
    block.run_stride = block_plan->planes * block_plan->plane;
    block.first = record * block.run_stride + block.channel * block_plan->plane + skipped;
    block.runs =
        records_left < block_plan->planes_per_block ? records_left : block_plan->planes_per_block;
    block.run_length = left < most ? left : most;
    return block;
}

/* A frame rescales and shifts values to avoid overflow and cancellation. The sums are then of
 * `value * scale - origin`. */
struct frame {
    double scale, origin;
};

/* Sums over the finite values of one channel in one block. A frame does not affect `min` and
 * `max`. */
struct sums {
    double count, min, max, sum, squares;
};

struct lanes {
    double count[MAX_LANES], min[MAX_LANES], max[MAX_LANES];
    double sum[MAX_LANES], squares[MAX_LANES];
};

static ALWAYS_INLINE HOST_DEVICE size_t lane_count(size_t interleaved)
{
    return interleaved == 3 ? MAX_LANES : SUM_LANES;
}

static ALWAYS_INLINE HOST_DEVICE struct sums no_sums(void)
{
    const struct sums none = {0, HUGE_VAL, -HUGE_VAL, 0, 0};
    return none;
}

static ALWAYS_INLINE HOST_DEVICE struct sums sums_merged(struct sums a, struct sums b)
{
    const struct sums both = {a.count + b.count, b.min < a.min ? b.min : a.min,
                              b.max > a.max ? b.max : a.max, a.sum + b.sum, a.squares + b.squares};
    return both;
}

static ALWAYS_INLINE HOST_DEVICE struct sums sums_with(struct sums sums, double value,
                                                       const struct frame *frame)
{
    const double term = frame ? value * frame->scale - frame->origin : value;
    const struct sums one = {1, value, value, term, term * term};
    return is_finite(value) ? sums_merged(sums, one) : sums;
}

static ALWAYS_INLINE HOST_DEVICE struct sums get_lane(const struct lanes *lanes, size_t lane)
{
    const struct sums sums = {lanes->count[lane], lanes->min[lane], lanes->max[lane],
                              lanes->sum[lane], lanes->squares[lane]};
    return sums;
}

static ALWAYS_INLINE HOST_DEVICE void set_lane(struct lanes *lanes, size_t lane, struct sums sums)
{
    lanes->count[lane] = sums.count;
    lanes->min[lane] = sums.min;
    lanes->max[lane] = sums.max;
    lanes->sum[lane] = sums.sum;
    lanes->squares[lane] = sums.squares;
}

static ALWAYS_INLINE HOST_DEVICE void fold_lanes(struct lanes *lanes, size_t interleaved,
                                                 struct sums *channels)
{
    UNROLL_ON_HOST
    for (size_t halvings = 1; halvings <= 4; halvings++) {
        const size_t half = lane_count(interleaved) >> halvings;
        for (size_t i = 0; half >= interleaved && i < half; i++)
            set_lane(lanes, i, sums_merged(get_lane(lanes, i), get_lane(lanes, i + half)));
    }
    for (size_t channel = 0; channel < interleaved; channel++)
        channels[channel] = get_lane(lanes, channel);
}

/* Folds the lanes of a row sum. The lanes hold only whole groups of SUM_LANES elements. */
static ALWAYS_INLINE HOST_DEVICE double fold_row_lanes(double *lanes, size_t count)
{
    UNROLL_ON_HOST
    for (size_t halvings = 1; halvings <= 4; halvings++) {
        for (size_t i = 0; i < count >> halvings; i++)
            lanes[i] += lanes[i + (count >> halvings)];
    }
    return lanes[0];
}

/* Adds the row's elements after the last whole group. Devices produce different NaN bit patterns,
 * so any NaN is replaced by one fixed pattern. */
static ALWAYS_INLINE HOST_DEVICE double finish_row(enum dtype dtype, const uint8_t *row,
                                                   size_t width, double of_lanes)
{
    double rest = 0;
    for (size_t i = width - width % SUM_LANES; i < width; i++)
        rest += value_at(dtype, row, i);
    const double sum = of_lanes + rest;
    return sum == sum ? sum : double_of_bits(0x7ff8000000000000);
}

#endif
