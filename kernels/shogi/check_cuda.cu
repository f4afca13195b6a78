/* Runs the portable check on the GPU, with one thread for each record, and counts the records. */
#include "kernels/shogi/check_cuda.h"

#include "kernels/cuda/launch.h"

static __global__ void __launch_bounds__(GPU_BLOCK_THREADS)
    find_kernel(const shogi_find_job job, const gpu_records batch)
{
    /* Threads look up different tokens, and argument memory would serve them one at a time. */
    __shared__ shogi_decoder decoder;
    /* Records are not aligned, so the threads of a block copy their records together in words. */
    __shared__ uint32_t tile[GPU_BLOCK_THREADS * SHOGI_MAX_RECORD / 4];

    static_assert(int{GPU_BLOCK_THREADS} == SHOGI_TOKEN_VALUES,
                  "each thread copies one table entry");
    decoder.on_board[threadIdx.x] = job.decoder.on_board[threadIdx.x];
    decoder.off_board[threadIdx.x] = job.decoder.off_board[threadIdx.x];
    if (threadIdx.x == 0)
        decoder.gold_may_be_last = job.decoder.gold_may_be_last;

    const shogi_layout layout = job.layout;
    const unsigned first = blockIdx.x * GPU_BLOCK_THREADS;
    const unsigned mine =
        batch.count - first < GPU_BLOCK_THREADS ? batch.count - first : unsigned{GPU_BLOCK_THREADS};
    const unsigned size = mine * layout.size;
    const uint8_t *source = batch.records + static_cast<size_t>(first) * layout.size;
    uint8_t *tile_bytes = reinterpret_cast<uint8_t *>(tile);

    for (unsigned word = threadIdx.x; word < size / 4; word += GPU_BLOCK_THREADS)
        tile[word] = reinterpret_cast<const uint32_t *>(source)[word];
    const unsigned odd_byte = size - size % 4 + threadIdx.x;
    if (odd_byte < size)
        tile_bytes[odd_byte] = source[odd_byte];
    __syncthreads();

    if (threadIdx.x < mine)
        batch.faults[first + threadIdx.x] =
            shogi_record_faults(&decoder, &layout, &tile_bytes[threadIdx.x * size_t{layout.size}]);
}

static __global__ void __launch_bounds__(GPU_BLOCK_THREADS)
    count_kernel(const shogi_count_job job, const gpu_records batch)
{
    const shogi_layout layout = job.format.layout;
    const shogi_counter counter = {
        static_cast<shogi_stats *>(batch.stats), &job.format.decoder, nullptr,
        filters_positions(&job.filters) ? &job.filters : nullptr, job.uncounted};
    outcome_sums sums = {};
    const unsigned first = blockIdx.x * GPU_COUNTED_PER_BLOCK;
    for (unsigned i = first + threadIdx.x; i < first + GPU_COUNTED_PER_BLOCK && i < batch.count;
         i += GPU_BLOCK_THREADS)
        batch.faults[i] =
            shogi_count_record(&counter, &sums, &layout, batch.records + size_t{i} * layout.size,
                               batch.faults[i], batch.presets ? batch.presets[i] : 0);
    outcomes_add_sums(&counter.stats->outcomes, &sums);
}

int shogi_find_launch(const void *job, gpu_records batch, void *stream)
{
    return gpu_launch_records(find_kernel, GPU_BLOCK_THREADS,
                              *static_cast<const shogi_find_job *>(job), batch, stream);
}

int shogi_count_launch(const void *job, gpu_records batch, void *stream)
{
    return gpu_launch_records(count_kernel, GPU_COUNTED_PER_BLOCK,
                              *static_cast<const shogi_count_job *>(job), batch, stream);
}
