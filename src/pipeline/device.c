#include "src/pipeline/device.h"

#include "base/clock.h"
#include "src/job/gpu_threads.h"

/* Starting CUDA takes about this long. The CPU keeps working meanwhile. */
#define STARTUP_SECONDS 0.35
/* The least saving worth having: pinning and shutdown cost time too, and the estimate is rough. */
#define WORTHWHILE_SECONDS 0.2

bool device_prepare(struct device *device, const struct job *job, struct error *err)
{
    const enum device_choice choice = job->options->device;
    struct error cause;
    device->index = choice == DEVICE_CUDA ? job->options->device_index : 0;
    if (choice == DEVICE_CUDA && !gpu_start_on_new_thread(&device->index, &cause))
        return fail(err, "--device cuda: %s; --device cpu gives the same results", cause.message);
    device->state = choice == DEVICE_CUDA   ? GPU_READY
                    : choice == DEVICE_AUTO ? GPU_CANDIDATE
                                            : GPU_UNWANTED;
    return true;
}

bool gpu_would_save_time(double elapsed_seconds, double done_share, double offloadable_share)
{
    /* A pipe is assumed to be half read. */
    const double remaining = elapsed_seconds * (done_share > 0 ? (1 - done_share) / done_share : 1);
    return (remaining - STARTUP_SECONDS) * offloadable_share > WORTHWHILE_SECONDS;
}

void device_reconsider(struct device *device, const struct job *job, unsigned workers)
{
    const enum gpu_trial trial = gpu_trial_outcome();
    if (device->state == GPU_STARTING && trial != TRIAL_IS_RUNNING)
        device->state = trial == TRIAL_PASSED ? GPU_READY : GPU_UNWANTED;
    if (device->state != GPU_CANDIDATE)
        return;
    const double elapsed = clock_seconds() - job->started;
    const double done = job->total_bytes ? (double)job->bytes_done / (double)job->total_bytes : 0;
    const double offloadable = 1e-9 * (double)device->offloadable_nanoseconds / (elapsed * workers);
    if (gpu_would_save_time(elapsed, done, offloadable)) {
        gpu_trial_begin();
        device->state = GPU_STARTING;
    }
}

static void give_up(struct device *device, int status)
{
    if (atomic_exchange(&device->state, GPU_FAILED) != GPU_FAILED)
        error_set(&device->warning,
                  "CUDA failed with %s (%d), so the CPU did the rest; the results are unaffected",
                  gpu_status_name(status), status);
}

void device_before_batch(struct device *device, struct worker_gpu *gpu_state,
                         struct compute *compute)
{
    /* The last batch may have been sent to the GPU, and then discarded without a check. */
    gpu_state->queue.begun_records = 0;
    if (device->state != GPU_READY) {
        compute->gpu = NULL;
    } else if (!gpu_state->tried) {
        gpu_state->tried = true;
        if (device->queues++ >= GPU_MAX_QUEUES)
            return;
        if (gpu_queue_open(&gpu_state->queue, device->index))
            compute->gpu = &gpu_state->queue;
        else
            give_up(device, gpu_state->queue.status);
    }
}

void device_after_batch(struct device *device, struct worker_gpu *gpu_state,
                        struct compute *compute)
{
    device->offloadable_nanoseconds += (uint64_t)(1e9 * compute->offloadable_seconds);
    compute->offloadable_seconds = 0;
    if (gpu_state->queue.batches_done > 0)
        device->used = true;
    if (gpu_state->queue.status != GPU_OK)
        give_up(device, gpu_state->queue.status);
}
