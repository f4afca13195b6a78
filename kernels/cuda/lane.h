/* One worker's way to the GPU: a stream, a pinned buffer and a device buffer.
 * A lane waits for its own batch; the lanes of several workers overlap one another. */
#ifndef KERNELS_CUDA_LANE_H
#define KERNELS_CUDA_LANE_H

#include "base/error.h"
#include "kernels/cuda/runtime.h"

#define GPU_LANE_BYTES (3 * MIB + 512 * KIB)
#define GPU_LANE_RECORDS (512 * KIB)
#define GPU_LANE_MEMORY (GPU_LANE_BYTES + GPU_LANE_RECORDS)
#define GPU_MAX_LANES (256 * MIB / GPU_LANE_MEMORY)

struct gpu_lane {
    /* GPU_LANE_BYTES for records, then the marks. Ours, and only pinned by CUDA, so that a batch
     * read into it outlives a dead device. */
    uint8_t *host;
    uint8_t *device;
    void *stream;
    bool pinned;
    uint64_t batches_done;
    int status; /* The first CUDA error, after which the lane does nothing. */
};

/* Returns false with the cause in `status`. Close the lane either way. */
bool gpu_lane_open(struct gpu_lane *lane, int device_index);
void gpu_lane_close(struct gpu_lane *lane);

/* Returns false if the batch is too large or CUDA failed; the caller then uses the CPU. */
bool gpu_lane_prefilter(struct gpu_lane *lane, gpu_launcher *launch, const void *job,
                        const uint8_t *records, size_t size, size_t count, uint8_t *marks);

#endif
