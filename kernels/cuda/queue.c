#include "kernels/cuda/queue.h"

#include <stdlib.h>

enum {
    PAGE = 4096,
    CUDA_OUT_OF_MEMORY = 2,
};

static bool succeeded(struct gpu_queue *queue, int status)
{
    queue->status = status;
    return status == GPU_OK;
}

bool gpu_queue_open(struct gpu_queue *queue, int device_index)
{
    *queue = (struct gpu_queue){.host = aligned_alloc(PAGE, GPU_QUEUE_MEMORY)};
    if (!queue->host)
        return succeeded(queue, CUDA_OUT_OF_MEMORY);

    void *device = NULL;
    if (!succeeded(queue, gpu_use_device(device_index)) ||
        !succeeded(queue, gpu_create_stream(&queue->stream)) ||
        !succeeded(queue, gpu_allocate(&device, GPU_QUEUE_MEMORY)))
        return false;
    queue->device = device;
    queue->pinned = succeeded(queue, gpu_pin(queue->host, GPU_QUEUE_MEMORY));
    return queue->pinned;
}

void gpu_queue_close(struct gpu_queue *queue)
{
    /* After a failed call a copy may still be in flight. */
    if (queue->stream) {
        gpu_wait(queue->stream);
        gpu_destroy_stream(queue->stream);
    }
    if (queue->pinned)
        gpu_unpin(queue->host);
    if (queue->device)
        gpu_release(queue->device);
    free(queue->host);
    *queue = (struct gpu_queue){0};
}

bool gpu_queue_run(struct gpu_queue *queue, gpu_launcher *launch, const void *job,
                   const uint8_t *records, size_t size, size_t count, uint8_t *marks)
{
    if (queue->status != GPU_OK || count == 0 || size > GPU_QUEUE_INPUT_BYTES ||
        count > GPU_QUEUE_OUTPUT_BYTES)
        return false;

    uint8_t *host_marks = queue->host + GPU_QUEUE_INPUT_BYTES;
    uint8_t *device_marks = queue->device + GPU_QUEUE_INPUT_BYTES;
    if (!succeeded(queue, gpu_upload(queue->device, records, size, queue->stream)) ||
        !succeeded(queue, launch(job, queue->device, count, device_marks, queue->stream)) ||
        !succeeded(queue, gpu_download(host_marks, device_marks, count, queue->stream)) ||
        !succeeded(queue, gpu_wait(queue->stream)))
        return false;
    memcpy(marks, host_marks, count);
    queue->batches_done++;
    return true;
}
