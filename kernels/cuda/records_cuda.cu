#include "kernels/cuda/records_cuda.h"

#include "kernels/cuda/launch.h"

static __global__ void __launch_bounds__(GPU_BLOCK_THREADS)
    marks_kernel(gpu_marks *marks, const gpu_records batch)
{
    const unsigned index = blockIdx.x * GPU_BLOCK_THREADS + threadIdx.x;
    if (index >= batch.count || batch.faults[index] == (index ? batch.faults[index - 1] : 0))
        return;
    const unsigned slot = atomicAdd(&marks->count, 1U);
    if (slot < GPU_MAX_MARKS)
        marks->list[slot] = {index, batch.faults[index]};
}

int gpu_marks_launch(gpu_records batch, gpu_marks *marks, void *stream)
{
    return gpu_launch_records(marks_kernel, GPU_BLOCK_THREADS, marks, batch, stream);
}
