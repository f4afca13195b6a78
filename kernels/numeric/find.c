#include "kernels/numeric/cpu.h"

static ALWAYS_INLINE void find_from(enum dtype dtype, struct numbers numbers, struct search search,
                                    size_t *index)
{
    size_t i = *index;
    for (; i < numbers.count; i++) {
        const double value = value_at(dtype, numbers.bytes, i);
        const bool outside = value < search.bounds.low || value > search.bounds.high;
        if (is_finite(value) ? outside : search.non_finite)
            break;
    }
    *index = i;
}

static size_t find(struct numbers numbers, struct search search)
{
    const struct numeric_kernels *kernels = numeric_kernels_for(simd_best());
    size_t index = kernels->skip ? kernels->skip(numbers, search) : 0;
    WITH_CONSTANT_DTYPE(numbers.dtype, find_from, numbers, search, &index)
    return index;
}

size_t numeric_find_non_finite(struct numbers numbers)
{
    if (!dtype_is_float(numbers.dtype))
        return numbers.count;
    return find(numbers, (struct search){.non_finite = true, .bounds = {-INFINITY, INFINITY}});
}

size_t numeric_find_outside(struct numbers numbers, struct bounds bounds)
{
    return find(numbers, (struct search){.non_finite = false, .bounds = bounds});
}
