/* Decides when a run starts to use the GPU, and falls back to the CPU if the GPU fails. */
#ifndef SRC_PIPELINE_DEVICE_H
#define SRC_PIPELINE_DEVICE_H

#include "src/job/job.h"

/* Start with a zeroed struct. */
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

/* One worker's GPU queue. Start with a zeroed struct. */
struct worker_gpu {
    struct gpu_queue queue;
    bool tried;
};

/* Fails if --device cuda was given and no GPU is usable. */
bool device_prepare(struct device *device, const struct job *job, struct error *err);
/* The thread that reports progress calls this. If the speed so far shows that the GPU would save
 * time, it starts CUDA in the background, and a later call enables it. It never blocks. */
void device_reconsider(struct device *device, const struct job *job, unsigned workers);

/* A worker calls these before and after each batch. Its `compute` may gain or lose the GPU. */
void device_before_batch(struct device *device, struct worker_gpu *gpu_state,
                         struct compute *compute);
void device_after_batch(struct device *device, struct worker_gpu *gpu_state,
                        struct compute *compute);

/* `done_share` is 0 if the input's size is not known. `offloadable_share` is the share of the
 * workers' time so far that went into work that the GPU can do. */
bool gpu_would_save_time(double elapsed_seconds, double done_share, double offloadable_share);

#endif
