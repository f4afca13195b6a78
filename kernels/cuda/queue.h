/* A gpu_queue is what one worker thread needs to run kernels on the GPU: a CUDA stream, a pinned
 * host buffer and a device buffer. Input is uploaded in pieces, so that the worker can fill one
 * piece while the GPU takes the one before. The worker then sleeps until its results arrive. */
#ifndef KERNELS_CUDA_QUEUE_H
#define KERNELS_CUDA_QUEUE_H

#include "base/error.h"
#include "kernels/cuda/runtime.h"

#define GPU_QUEUE_INPUT_BYTES (3 * MIB + 512 * KIB)
#define GPU_QUEUE_OUTPUT_BYTES MIB
#define GPU_QUEUE_MEMORY (GPU_QUEUE_INPUT_BYTES + GPU_QUEUE_OUTPUT_BYTES)
#define GPU_PIECE_BYTES (GPU_QUEUE_INPUT_BYTES / 2)
#define GPU_MAX_QUEUES (256 * MIB / GPU_QUEUE_MEMORY)

struct gpu_queue {
    /* Holds GPU_QUEUE_INPUT_BYTES of records, followed by the kernel's output. We allocate it and
     * CUDA only pins it, so a batch that was read into it stays valid if the device fails. */
    uint8_t *host;
    uint8_t *device;
    /* NULL, or a pinned buffer for input that lies elsewhere. `host` cannot take such input, as
     * it may hold the batch. */
    uint8_t *staging;
    void *stream, *event;
    bool pinned;
    size_t begun_records; /* The records at `host` that gpu_begin_records has sent. */
    uint64_t batches_done;
    int status; /* The first CUDA error. After an error the queue runs nothing. */
};

/* Returns false on failure, with the cause in `status`. Close the queue either way. */
bool gpu_queue_open(struct gpu_queue *queue, int device_index);
void gpu_queue_close(struct gpu_queue *queue);

/* Returns the queue that the calling thread opened last if its `host` is `bytes`, or else NULL. */
struct gpu_queue *gpu_queue_owning(const uint8_t *bytes);

/* Stores a CUDA call's status in the queue, and returns whether the call succeeded. */
bool gpu_queue_succeeded(struct gpu_queue *queue, int status);
/* Queues an upload to the start of `device`. `size` is at most GPU_QUEUE_INPUT_BYTES. */
bool gpu_queue_upload(struct gpu_queue *queue, const uint8_t *bytes, size_t size);
/* Copies part of `device` to the same part of `host`, and sleeps until all queued work is done. */
bool gpu_queue_download(struct gpu_queue *queue, size_t offset, size_t size);

/* Uploads `size` bytes of records, runs a kernel, and downloads `count` bytes into `marks`. Returns
 * false if the batch is too large or CUDA failed; the caller then uses the CPU. */
bool gpu_queue_run(struct gpu_queue *queue, gpu_launcher *launch, const void *job,
                   const uint8_t *records, size_t size, size_t count, uint8_t *marks);

#endif
