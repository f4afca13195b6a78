/* Decides when the GPU joins a run, and takes it out again if it fails. */
#ifndef SRC_PIPELINE_DEVICE_H
#define SRC_PIPELINE_DEVICE_H

#include "src/job/job.h"

/* Starts as zeros. */
struct device {
    _Atomic enum {
        GPU_UNWANTED,
        GPU_CANDIDATE,
        GPU_STARTING,
        GPU_READY,
        GPU_FAILED,
    } state;
    int index;
    atomic_uint queues;
    atomic_bool used;
    _Atomic uint64_t offloadable_nanoseconds;
    struct error warning; /* Empty unless CUDA failed in mid-run. */
};

/* One worker's hold on the device. Starts as zeros. */
struct device_seat {
    struct gpu_queue queue;
    bool tried;
};

/* Fails if the job insists on a GPU and none is usable. */
bool device_prepare(struct device *device, const struct job *job, struct error *err);
/* For the watching thread. Once the pace so far says that the GPU pays, it starts CUDA in the
 * background, and a later call lets the workers use it. It never waits. */
void device_reconsider(struct device *device, const struct job *job, unsigned workers);

/* A worker calls these before and after each batch. Its `compute` may gain or lose the GPU. */
void device_before_batch(struct device *device, struct device_seat *seat, struct compute *compute);
void device_after_batch(struct device *device, struct device_seat *seat, struct compute *compute);

/* `done_share` is 0 when the input's size is not known. `offloadable_share` is of the workers'
 * time so far. */
bool gpu_would_pay(double elapsed_seconds, double done_share, double offloadable_share);

#endif
