#include "kernels/cuda/queue.h"

#include <stdlib.h>

enum {
    PAGE = 4096,
    CUDA_OUT_OF_MEMORY = 2,
};

static _Thread_local struct gpu_queue *own_queue;

bool gpu_queue_succeeded(struct gpu_queue *queue, int status)
{
    queue->status = status;
    return status == GPU_OK;
}

bool gpu_queue_open(struct gpu_queue *queue, int device_index)
{
    *queue = (struct gpu_queue){.host = aligned_alloc(PAGE, GPU_QUEUE_MEMORY)};
    if (!queue->host)
        return gpu_queue_succeeded(queue, CUDA_OUT_OF_MEMORY);

    void *device = NULL;
    if (!gpu_queue_succeeded(queue, gpu_use_device(device_index)) ||
        !gpu_queue_succeeded(queue, gpu_create_stream(&queue->stream)) ||
        !gpu_queue_succeeded(queue, gpu_create_event(&queue->event)) ||
        !gpu_queue_succeeded(queue, gpu_allocate(&device, GPU_QUEUE_MEMORY)))
        return false;
    queue->device = device;
    queue->pinned = gpu_queue_succeeded(queue, gpu_pin(queue->host, GPU_QUEUE_MEMORY));
    own_queue = queue;
    return queue->pinned;
}

void gpu_queue_close(struct gpu_queue *queue)
{
    /* After a failed call a copy may still be in flight. */
    if (queue->stream) {
        gpu_wait(queue->stream);
        gpu_destroy_stream(queue->stream);
    }
    if (queue->event)
        gpu_destroy_event(queue->event);
    if (queue->staging)
        gpu_unpin(queue->staging);
    if (queue->pinned)
        gpu_unpin(queue->host);
    if (queue->device)
        gpu_release(queue->device);
    if (own_queue == queue)
        own_queue = NULL;
    free(queue->staging);
    free(queue->host);
    *queue = (struct gpu_queue){0};
}

struct gpu_queue *gpu_queue_owning(const uint8_t *bytes)
{
    return own_queue && own_queue->host == bytes ? own_queue : NULL;
}

static bool open_staging(struct gpu_queue *queue)
{
    uint8_t *staging = aligned_alloc(PAGE, GPU_QUEUE_INPUT_BYTES);
    if (gpu_queue_succeeded(queue,
                            staging ? gpu_pin(staging, GPU_QUEUE_INPUT_BYTES) : CUDA_OUT_OF_MEMORY))
        queue->staging = staging;
    else
        free(staging);
    return queue->staging != NULL;
}

bool gpu_queue_upload(struct gpu_queue *queue, const uint8_t *bytes, size_t size)
{
    queue->begun_records = 0;
    if ((uintptr_t)bytes - (uintptr_t)queue->host <= GPU_QUEUE_INPUT_BYTES - size)
        return gpu_queue_succeeded(queue, gpu_upload(queue->device, bytes, size, queue->stream));
    if (!queue->staging && !open_staging(queue))
        return false;
    for (size_t done = 0; done < size; done += GPU_PIECE_BYTES) {
        const size_t length = min_u64(size - done, GPU_PIECE_BYTES);
        memcpy(queue->staging + done, bytes + done, length);
        if (!gpu_queue_succeeded(queue, gpu_upload(queue->device + done, queue->staging + done,
                                                   length, queue->stream)))
            return false;
    }
    return true;
}

bool gpu_queue_download(struct gpu_queue *queue, size_t offset, size_t size)
{
    return gpu_queue_succeeded(queue, gpu_download(queue->host + offset, queue->device + offset,
                                                   size, queue->stream)) &&
           gpu_queue_succeeded(queue, gpu_record_event(queue->event, queue->stream)) &&
           gpu_queue_succeeded(queue, gpu_wait_for_event(queue->event));
}

bool gpu_queue_run(struct gpu_queue *queue, gpu_launcher *launch, const void *job,
                   const uint8_t *records, size_t size, size_t count, uint8_t *marks)
{
    if (queue->status != GPU_OK || count == 0 || size > GPU_QUEUE_INPUT_BYTES ||
        count > GPU_QUEUE_OUTPUT_BYTES)
        return false;

    uint8_t *device_marks = queue->device + GPU_QUEUE_INPUT_BYTES;
    if (!gpu_queue_upload(queue, records, size) ||
        !gpu_queue_succeeded(queue,
                             launch(job, queue->device, count, device_marks, queue->stream)) ||
        !gpu_queue_download(queue, GPU_QUEUE_INPUT_BYTES, count))
        return false;
    memcpy(marks, queue->host + GPU_QUEUE_INPUT_BYTES, count);
    queue->batches_done++;
    return true;
}
