/* Runs the portable check on the GPU, with one thread for each record, and counts the records. */
#include "kernels/chess/check_cuda.h"

#include "kernels/cuda/launch.h"

CHESS_INLINE unsigned faults_at(chess_packing packing, const uint8_t *records, size_t index)
{
    /* The check reads single bytes, but device memory is much faster to fetch in whole words. */
    const size_t words = chess_record_size(packing) / sizeof(uint64_t);
    uint64_t record[CHESS_BIN_SIZE / sizeof(uint64_t)] = {};
    for (size_t word = 0; word < words; word++)
        record[word] = reinterpret_cast<const uint64_t *>(records)[index * words + word];
    return chess_record_faults(packing, reinterpret_cast<const uint8_t *>(record));
}

static __global__ void __launch_bounds__(GPU_BLOCK_THREADS)
    find_kernel(const chess_packing packing, const gpu_records batch)
{
    const unsigned index = blockIdx.x * GPU_BLOCK_THREADS + threadIdx.x;
    if (index < batch.count)
        batch.faults[index] = packing == CHESS_BIN ? faults_at(CHESS_BIN, batch.records, index)
                                                   : faults_at(CHESS_BULLET, batch.records, index);
}

static __global__ void __launch_bounds__(GPU_BLOCK_THREADS)
    count_kernel(const chess_count_job job, const gpu_records batch)
{
    chess_counter counter = job.counter;
    counter.stats = static_cast<chess_stats *>(batch.stats);
    counter.filters = job.counter.filters ? &job.filters : nullptr;
    const unsigned first = blockIdx.x * GPU_COUNTED_PER_BLOCK;
    for (unsigned i = first + threadIdx.x; i < first + GPU_COUNTED_PER_BLOCK && i < batch.count;
         i += GPU_BLOCK_THREADS) {
        counter.presets = batch.presets ? batch.presets + i : nullptr;
        batch.faults[i] =
            chess_count_record(&counter, job.packing,
                               batch.records + i * chess_record_size(job.packing), batch.faults[i]);
    }
    chess_counter_end(&counter);
}

int chess_find_launch(const void *job, gpu_records batch, void *stream)
{
    return gpu_launch_records(find_kernel, GPU_BLOCK_THREADS,
                              *static_cast<const chess_packing *>(job), batch, stream);
}

int chess_count_launch(const void *job, gpu_records batch, void *stream)
{
    return gpu_launch_records(count_kernel, GPU_COUNTED_PER_BLOCK,
                              *static_cast<const chess_count_job *>(job), batch, stream);
}
