/* Runs the portable check on the GPU, with one thread for each record. */
#include "kernels/chess/prefilter_cuda.h"

#include <cuda_runtime.h>

static constexpr unsigned block_threads = 128;

template <chess_packing packing>
static __global__ void __launch_bounds__(block_threads)
    prefilter_kernel(const uint8_t *records, unsigned count, uint8_t *marks)
{
    const size_t index = size_t{blockIdx.x} * block_threads + threadIdx.x;
    if (index >= count)
        return;
    /* The check reads single bytes, but device memory is much faster to fetch in whole words. */
    const size_t words = chess_record_size(packing) / sizeof(uint64_t);
    uint64_t record[CHESS_BIN_SIZE / sizeof(uint64_t)] = {};
    for (size_t word = 0; word < words; word++)
        record[word] = reinterpret_cast<const uint64_t *>(records)[index * words + word];
    marks[index] = chess_record_mark(packing, reinterpret_cast<const uint8_t *>(record));
}

int chess_prefilter_launch(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                           void *stream)
{
    auto record_count = static_cast<unsigned>(count);
    void *arguments[] = {&records, &record_count, &marks};
    const bool is_bin = *static_cast<const chess_packing *>(job) == CHESS_BIN;
    return cudaLaunchKernel(is_bin ? &prefilter_kernel<CHESS_BIN> : &prefilter_kernel<CHESS_BULLET>,
                            dim3((record_count + block_threads - 1) / block_threads),
                            dim3(block_threads), arguments, 0, static_cast<cudaStream_t>(stream));
}
