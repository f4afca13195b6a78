#include "kernels/cuda/queue.h"

#include <stdlib.h>

enum {
    PAGE = 4096,
    CUDA_OUT_OF_MEMORY = 2,
};

static bool succeeded(struct gpu_lane *lane, int status)
{
    lane->status = status;
    return status == GPU_OK;
}

bool gpu_lane_open(struct gpu_lane *lane, int device_index)
{
    *lane = (struct gpu_lane){.host = aligned_alloc(PAGE, GPU_QUEUE_MEMORY)};
    if (!lane->host)
        return succeeded(lane, CUDA_OUT_OF_MEMORY);

    void *device = NULL;
    if (!succeeded(lane, gpu_use_device(device_index)) ||
        !succeeded(lane, gpu_create_stream(&lane->stream)) ||
        !succeeded(lane, gpu_allocate(&device, GPU_QUEUE_MEMORY)))
        return false;
    lane->device = device;
    lane->pinned = succeeded(lane, gpu_pin(lane->host, GPU_QUEUE_MEMORY));
    return lane->pinned;
}

void gpu_lane_close(struct gpu_lane *lane)
{
    /* After a failed call a copy may still be in flight. */
    if (lane->stream) {
        gpu_wait(lane->stream);
        gpu_destroy_stream(lane->stream);
    }
    if (lane->pinned)
        gpu_unpin(lane->host);
    if (lane->device)
        gpu_release(lane->device);
    free(lane->host);
    *lane = (struct gpu_lane){0};
}

bool gpu_queue_run(struct gpu_lane *lane, gpu_launcher *launch, const void *job,
                   const uint8_t *records, size_t size, size_t count, uint8_t *marks)
{
    if (lane->status != GPU_OK || count == 0 || size > GPU_LANE_BYTES ||
        count > GPU_QUEUE_OUTPUT_BYTES)
        return false;

    uint8_t *host_marks = lane->host + GPU_LANE_BYTES;
    uint8_t *device_marks = lane->device + GPU_LANE_BYTES;
    if (!succeeded(lane, gpu_upload(lane->device, records, size, lane->stream)) ||
        !succeeded(lane, launch(job, lane->device, count, device_marks, lane->stream)) ||
        !succeeded(lane, gpu_download(host_marks, device_marks, count, lane->stream)) ||
        !succeeded(lane, gpu_wait(lane->stream)))
        return false;
    memcpy(marks, host_marks, count);
    lane->batches_done++;
    return true;
}
