/* Tests every number of an array that is already in the GPU's memory. */
#include "kernels/numeric/numeric_cuda.h"

#include <cuda_runtime.h>

static constexpr unsigned block_threads = 256;
static constexpr size_t numbers_per_block = size_t{16} * block_threads;

static ALWAYS_INLINE HOST_DEVICE bool is_class(const value_limits &limits, double value)
{
    bool is_allowed = value >= 0 && value <= limits.last_class &&
                      value == static_cast<double>(static_cast<int64_t>(value));
    for (size_t i = 0; !is_allowed && i < limits.ignored_count; i++)
        is_allowed = value == limits.ignored[i];
    return is_allowed;
}

static ALWAYS_INLINE HOST_DEVICE void test_numbers(dtype type, const value_limits &limits,
                                                   const uint8_t *bytes, size_t first, size_t end,
                                                   bool &are_within)
{
    for (size_t i = first; i < end; i += block_threads) {
        const double value = value_at(type, bytes, i);
        are_within &= is_finite(value) ? value >= limits.low && value <= limits.high &&
                                             (!limits.has_classes || is_class(limits, value))
                                       : !limits.must_be_finite && !limits.has_classes;
    }
}

static __global__ void __launch_bounds__(block_threads)
    limits_kernel(const value_limits limits, const uint8_t *bytes, size_t count, uint8_t *mark)
{
    const size_t first = blockIdx.x * numbers_per_block;
    const size_t end = count - first < numbers_per_block ? count : first + numbers_per_block;
    bool are_within = true;
    WITH_CONSTANT_DTYPE(limits.dtype, test_numbers, limits, bytes, first + threadIdx.x, end,
                        are_within)
    if (!are_within)
        *mark = 1;
}

int numeric_limits_launch(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                          void *stream)
{
    const auto blocks = static_cast<unsigned>((count + numbers_per_block - 1) / numbers_per_block);
    void *arguments[] = {const_cast<void *>(job), &records, &count, &marks};
    return cudaLaunchKernel(limits_kernel, dim3(blocks), dim3(block_threads), arguments, 0,
                            static_cast<cudaStream_t>(stream));
}
