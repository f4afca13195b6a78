#include "kernels/numeric/cpu.h"

static ALWAYS_INLINE void sum_block_of(enum dtype dtype, struct numbers block, size_t interleaved,
                                       const struct frame *frames, struct sums *sums)
{
    if (is_short_integer(dtype)) {
        const struct totals none = {.min = INT32_MAX, .max = INT32_MIN, .sum = 0, .squares = 0};
        for (size_t channel = 0; channel < interleaved; channel++)
            sums[channel] = finish_integers(dtype, block, channel, interleaved, none);
        return;
    }
    struct lanes lanes;
    for (size_t lane = 0; lane < lane_count(interleaved); lane++)
        set_lane(&lanes, lane, no_sums());
    finish_block(dtype, block, 0, interleaved, frames, &lanes, sums);
}

static void sum_block(struct numbers block, size_t interleaved, const struct frame *frames,
                      struct sums *sums)
{
    WITH_CONSTANT_DTYPE(block.dtype, sum_block_of, block, interleaved, frames, sums)
}

static ALWAYS_INLINE void sum_rows_of(enum dtype dtype, struct numbers numbers, size_t width,
                                      double *sums)
{
    for (size_t first = 0; first + width <= numbers.count; first += width) {
        const uint8_t *row = numbers.bytes + first * dtype_size(dtype);
        double lanes[SUM_LANES] = {0};
        for (size_t i = 0; i + SUM_LANES <= width; i += SUM_LANES) {
            for (size_t lane = 0; lane < SUM_LANES; lane++)
                lanes[lane] += value_at(dtype, row, i + lane);
        }
        *sums++ = finish_row(dtype, row, width, fold_row_lanes(lanes, SUM_LANES));
    }
}

static void sum_rows(struct numbers numbers, size_t width, double *sums)
{
    WITH_CONSTANT_DTYPE(numbers.dtype, sum_rows_of, numbers, width, sums)
}

static ALWAYS_INLINE void decode_one_hot_of(enum dtype dtype, struct numbers numbers, size_t rows,
                                            int64_t *indices)
{
    const size_t width = numbers.count / rows;
    for (size_t row = 0, first = 0; row < rows; row++, first += width) {
        size_t nonzero = 0, last = 0;
        for (size_t i = 0; i < width; i++) {
            const bool is_nonzero = value_at(dtype, numbers.bytes, first + i) != 0;
            nonzero += is_nonzero;
            last = is_nonzero ? i : last;
        }
        const bool is_one_hot = nonzero == 1 && value_at(dtype, numbers.bytes, first + last) == 1;
        indices[row] = is_one_hot ? (int64_t)last : -1;
    }
}

static void decode_one_hot(struct numbers numbers, size_t rows, int64_t *indices)
{
    WITH_CONSTANT_DTYPE(numbers.dtype, decode_one_hot_of, numbers, rows, indices)
}

const struct numeric_kernels *numeric_kernels_for(enum simd_level level)
{
    static const struct numeric_kernels portable = {
        .sum_block = sum_block, .sum_rows = sum_rows, .decode_one_hot = decode_one_hot};
    static const struct numeric_kernels *const kernels[SIMD_LEVELS] = {
        [SIMD_PORTABLE] = &portable,
#ifdef __x86_64__
        [SIMD_AVX2] = &numeric_avx2_kernels,
        [SIMD_AVX512] = &numeric_avx512_kernels,
#endif
    };
    return kernels[level];
}
