/* CUDA keeps a current device for each thread, and the calling program relies on its own. So every
 * call that would change that device is made on a thread of ours. */
#ifndef SRC_JOB_GPU_THREADS_H
#define SRC_JOB_GPU_THREADS_H

#include "base/error.h"

/* Runs a task on a new thread, and waits for it. Returns false if no thread can be started. */
bool run_on_new_thread(void *(*task)(void *), void *context);
/* The same, on a thread whose current device is `index`. */
bool run_on_gpu(int index, void (*task)(void *), void *context);
/* Whether `index` is the calling thread's current device. */
bool gpu_is_current(int index);

/* Starts CUDA and tests the device. If `*index` is CURRENT_GPU, it first becomes the number of the
 * calling thread's current device. On failure `err` names the cause. */
bool gpu_start_on_new_thread(int *index, struct error *err);

enum gpu_trial {
    TRIAL_IS_RUNNING,
    TRIAL_PASSED,
    TRIAL_FAILED,
};

/* Starts CUDA in the background and tests GPU 0, unless that GPU is in use. Nothing waits for this
 * trial but the end of the process. Jobs that ask while one is running share its outcome. */
void gpu_trial_begin(void);
enum gpu_trial gpu_trial_outcome(void);

#endif
