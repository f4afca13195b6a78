#include "kernels/numeric/cpu.h"

static ALWAYS_INLINE void count_from(enum dtype dtype, struct numbers numbers, size_t first,
                                     const struct bounds *ranges, struct number_counts *counts)
{
    for (size_t i = first; i < numbers.count; i++)
        count_number(counts, value_at(dtype, numbers.bytes, i), ranges);
}

struct number_counts numeric_count(struct numbers numbers,
                                   const struct bounds ranges[COUNTED_RANGES])
{
    const struct numeric_kernels *kernels = numeric_kernels_for(simd_best());
    struct number_counts counts = {0};
    const size_t done = kernels->count ? kernels->count(numbers, ranges, &counts) : 0;
    WITH_CONSTANT_DTYPE(numbers.dtype, count_from, numbers, done, ranges, &counts)
    return counts;
}

void numeric_decode_one_hot(const struct compute *compute, struct numbers numbers, size_t rows,
                            int64_t *indices)
{
    if (rows > 0)
        numeric_kernels_for(compute->simd)->decode_one_hot(numbers, rows, indices);
}
