/* Computes the sums of order.h with one thread for each lane, so that neighbouring threads read
 * neighbouring numbers. */
#include "kernels/numeric/numeric_cuda.h"

#include <cuda_runtime.h>

static constexpr unsigned rows_per_block = 8;
static constexpr unsigned copying_threads = 256;

/* Copies a block's runs next to each other. A block fits in the GPU queue's buffer, so 32 bits
 * suffice, and they divide much faster. */
template <typename Word>
static ALWAYS_INLINE HOST_DEVICE void join_runs(void *joined, const uint8_t *first, unsigned size,
                                                unsigned run_size, unsigned gap, unsigned thread)
{
    constexpr unsigned width = sizeof(Word);
    for (unsigned at = thread * width; at < size; at += copying_threads * width)
        static_cast<Word *>(joined)[at / width] =
            *reinterpret_cast<const Word *>(first + (gap ? at + at / run_size * gap : at));
}

static ALWAYS_INLINE HOST_DEVICE void sum_lane(dtype type, const uint8_t *bytes, unsigned count,
                                               unsigned lane, unsigned round, sums &own)
{
    for (unsigned i = lane; i < count; i += round)
        own = sums_with(own, value_at(type, bytes, i), nullptr);
}

/* The order of the sums leaves work for only a few threads in each block, which would spend their
 * time waiting for device memory. So many more threads first copy the block to shared memory. */
static __global__ void __launch_bounds__(copying_threads)
    blocks_kernel(const numeric_blocks_job job, const uint8_t *records, uint8_t *marks)
{
    __shared__ uint32_t joined[BLOCK_BYTES / sizeof(uint32_t)];
    __shared__ lanes all;
    const plane_block part = block_at(&job.block_plan, job.first_block + blockIdx.x);
    const auto width = static_cast<unsigned>(dtype_size(job.block_plan.dtype));
    const auto count = static_cast<unsigned>(part.runs * part.run_length);
    const auto offset = static_cast<unsigned>(part.first - job.first_element) * width;
    const auto run_size = static_cast<unsigned>(part.run_length) * width;
    const unsigned gap =
        part.runs > 1 ? static_cast<unsigned>(part.run_stride) * width - run_size : 0;
    if ((offset | run_size | gap) % sizeof(uint32_t) == 0)
        join_runs<uint32_t>(joined, records + offset, count * width, run_size, gap, threadIdx.x);
    else
        join_runs<uint8_t>(joined, records + offset, count * width, run_size, gap, threadIdx.x);
    __syncthreads();

    const size_t interleaved = job.block_plan.interleaved;
    const auto round = static_cast<unsigned>(lane_count(interleaved));
    if (threadIdx.x < round) {
        const auto *bytes = reinterpret_cast<const uint8_t *>(joined);
        sums own = no_sums();
        WITH_CONSTANT_DTYPE(job.block_plan.dtype, sum_lane, bytes, count, threadIdx.x, round, own)
        set_lane(&all, threadIdx.x, own);
    }
    __syncthreads();

    if (threadIdx.x == 0)
        fold_lanes(&all, interleaved, reinterpret_cast<sums *>(marks) + blockIdx.x * interleaved);
}

static ALWAYS_INLINE HOST_DEVICE void sum_row_lane(dtype type, const uint8_t *row, size_t width,
                                                   unsigned lane, double &sum)
{
    for (size_t first = 0; first + SUM_LANES <= width; first += SUM_LANES)
        sum += value_at(type, row, first + lane);
}

static __global__ void __launch_bounds__(rows_per_block *SUM_LANES)
    rows_kernel(const numeric_rows_job job, const uint8_t *records, unsigned rows, uint8_t *marks)
{
    __shared__ double all[rows_per_block][SUM_LANES];
    const unsigned slot = threadIdx.x / SUM_LANES, lane = threadIdx.x % SUM_LANES;
    const unsigned row = blockIdx.x * rows_per_block + slot;
    const uint8_t *bytes = records + (row < rows ? row : 0) * job.width * dtype_size(job.dtype);
    double sum = 0;
    WITH_CONSTANT_DTYPE(job.dtype, sum_row_lane, bytes, row < rows ? job.width : 0, lane, sum)
    all[slot][lane] = sum;
    __syncthreads();

    if (lane == 0 && row < rows)
        reinterpret_cast<double *>(marks)[row] =
            finish_row(job.dtype, bytes, job.width, fold_row_lanes(all[slot], SUM_LANES));
}

int numeric_blocks_launch(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                          void *stream)
{
    const size_t interleaved = static_cast<const numeric_blocks_job *>(job)->block_plan.interleaved;
    const auto blocks = static_cast<unsigned>(count / (interleaved * sizeof(sums)));
    void *arguments[] = {const_cast<void *>(job), &records, &marks};
    return cudaLaunchKernel(blocks_kernel, dim3(blocks), dim3(copying_threads), arguments, 0,
                            static_cast<cudaStream_t>(stream));
}

int numeric_rows_launch(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                        void *stream)
{
    auto rows = static_cast<unsigned>(count / sizeof(double));
    void *arguments[] = {const_cast<void *>(job), &records, &rows, &marks};
    return cudaLaunchKernel(rows_kernel, dim3((rows + rows_per_block - 1) / rows_per_block),
                            dim3(rows_per_block * SUM_LANES), arguments, 0,
                            static_cast<cudaStream_t>(stream));
}
