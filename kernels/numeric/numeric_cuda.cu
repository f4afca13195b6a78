/* Computes the sums of order.h with one thread for each lane, so that neighbouring threads read
 * neighbouring numbers. */
#include "kernels/numeric/numeric_cuda.h"

#include <cuda_runtime.h>

static constexpr unsigned rows_per_block = 8;

static ALWAYS_INLINE HOST_DEVICE void sum_lane(dtype type, const uint8_t *bytes,
                                               const plane_block &part, unsigned lane,
                                               unsigned round, sums &own)
{
    /* A block fits in the GPU queue's buffer, so 32 bits suffice, and they divide much faster. */
    const auto length = static_cast<unsigned>(part.run_length);
    const auto count = static_cast<unsigned>(part.runs) * length;
    const unsigned gap = part.runs > 1 ? static_cast<unsigned>(part.run_stride) - length : 0;
    for (unsigned i = lane; i < count; i += round)
        own = sums_with(own, value_at(type, bytes, gap ? i + i / length * gap : i), nullptr);
}

static __global__ void __launch_bounds__(MAX_LANES)
    blocks_kernel(const numeric_blocks_job job, const uint8_t *records, uint8_t *marks)
{
    __shared__ lanes all;
    const size_t interleaved = job.block_plan.interleaved;
    const plane_block part = block_at(&job.block_plan, job.first_block + blockIdx.x);
    const uint8_t *bytes =
        records + (part.first - job.first_element) * dtype_size(job.block_plan.dtype);
    const auto round = static_cast<unsigned>(lane_count(interleaved));
    sums own = no_sums();
    WITH_CONSTANT_DTYPE(job.block_plan.dtype, sum_lane, bytes, part, threadIdx.x, round, own)
    set_lane(&all, threadIdx.x, own);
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
    const auto threads = static_cast<unsigned>(lane_count(interleaved));
    void *arguments[] = {const_cast<void *>(job), &records, &marks};
    return cudaLaunchKernel(blocks_kernel, dim3(blocks), dim3(threads), arguments, 0,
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
