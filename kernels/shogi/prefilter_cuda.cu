/* Runs the portable check on the GPU, with one thread for each record. */
#include "kernels/shogi/prefilter_cuda.h"

#include <cuda_runtime.h>

static constexpr unsigned block_threads = 128;

static __global__ void __launch_bounds__(block_threads)
    prefilter_kernel(const shogi_prefilter_job job, const uint8_t *records, unsigned count,
                     uint8_t *marks)
{
    /* Threads look up different tokens, and argument memory would serve them one at a time. */
    __shared__ shogi_decoder decoder;
    /* Records are not aligned, so the threads of a block copy their records together in words. */
    __shared__ uint32_t tile[block_threads * SHOGI_MAX_RECORD / 4];

    static_assert(block_threads == SHOGI_TOKEN_VALUES, "each thread copies one table entry");
    decoder.on_board[threadIdx.x] = job.decoder.on_board[threadIdx.x];
    decoder.off_board[threadIdx.x] = job.decoder.off_board[threadIdx.x];
    if (threadIdx.x == 0)
        decoder.gold_may_be_last = job.decoder.gold_may_be_last;

    const shogi_layout layout = job.layout;
    const unsigned first = blockIdx.x * block_threads;
    const unsigned mine = count - first < block_threads ? count - first : block_threads;
    const unsigned size = mine * layout.size;
    const uint8_t *source = records + static_cast<size_t>(first) * layout.size;
    uint8_t *tile_bytes = reinterpret_cast<uint8_t *>(tile);

    for (unsigned word = threadIdx.x; word < size / 4; word += block_threads)
        tile[word] = reinterpret_cast<const uint32_t *>(source)[word];
    const unsigned odd_byte = size - size % 4 + threadIdx.x;
    if (odd_byte < size)
        tile_bytes[odd_byte] = source[odd_byte];
    __syncthreads();

    if (threadIdx.x < mine)
        marks[first + threadIdx.x] =
            shogi_record_mark(&decoder, &layout, &tile_bytes[threadIdx.x * size_t{layout.size}]);
}

int shogi_prefilter_launch(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                           void *stream)
{
    auto record_count = static_cast<unsigned>(count);
    void *arguments[] = {const_cast<void *>(job), &records, &record_count, &marks};
    const unsigned blocks = (record_count + block_threads - 1) / block_threads;
    return cudaLaunchKernel(prefilter_kernel, dim3(blocks), dim3(block_threads), arguments, 0,
                            static_cast<cudaStream_t>(stream));
}
