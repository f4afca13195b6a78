/* Launches a kernel over a batch of records. Only .cu files include this. */
#ifndef KERNELS_CUDA_LAUNCH_H
#define KERNELS_CUDA_LAUNCH_H

#include <cuda_runtime.h>

#include "kernels/cuda/records_cuda.h"

template <typename Job>
static int gpu_launch_records(void (*kernel)(Job, gpu_records), unsigned records_per_block, Job job,
                              gpu_records batch, void *stream)
{
    void *arguments[] = {static_cast<void *>(&job), &batch};
    return cudaLaunchKernel(kernel, dim3(gpu_blocks_for(batch.count, records_per_block)),
                            dim3(GPU_BLOCK_THREADS), arguments, 0,
                            static_cast<cudaStream_t>(stream));
}

#endif
