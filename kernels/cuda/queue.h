/* A gpu_queue is what one worker thread needs to run kernels on the GPU: a CUDA stream, a pinned
 * host buffer and a device buffer. A worker waits for its own batch to finish, so copies and
 * kernels overlap only between the queues of different workers. */
#ifndef KERNELS_CUDA_QUEUE_H
#define KERNELS_CUDA_QUEUE_H

#include "base/error.h"
#include "kernels/cuda/runtime.h"

#define GPU_QUEUE_INPUT_BYTES (3 * MIB + 512 * KIB)
#define GPU_QUEUE_OUTPUT_BYTES (512 * KIB)
#define GPU_QUEUE_MEMORY (GPU_QUEUE_INPUT_BYTES + GPU_QUEUE_OUTPUT_BYTES)
#define GPU_MAX_QUEUES (256 * MIB / GPU_QUEUE_MEMORY)

struct gpu_queue {
    /* Holds GPU_QUEUE_INPUT_BYTES of records, followed by the kernel's output. We allocate it and
     * CUDA only pins it, so a batch that was read into it stays valid if the device fails. */
    uint8_t *host;
    uint8_t *device;
    void *stream;
    bool pinned;
    uint64_t batches_done;
    int status; /* The first CUDA error. After an error the queue runs nothing. */
};

/* Returns false on failure, with the cause in `status`. Close the queue either way. */
bool gpu_queue_open(struct gpu_queue *queue, int device_index);
void gpu_queue_close(struct gpu_queue *queue);

/* Uploads `size` bytes of records, runs a kernel, and downloads `count` bytes into `marks`. Returns
 * false if the batch is too large or CUDA failed; the caller then uses the CPU. */
bool gpu_queue_run(struct gpu_queue *queue, gpu_launcher *launch, const void *job,
                   const uint8_t *records, size_t size, size_t count, uint8_t *marks);

#endif
