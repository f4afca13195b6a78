#include "src/job/gpu_threads.h"

#include <stdlib.h>
#include <unistd.h>

#include "kernels/cuda/idle.h"
#include "kernels/cuda/startup.h"
#include "src/job/thread_pool.h"

bool run_on_new_thread(void *(*task)(void *), void *context)
{
    pthread_t thread;
    return start_threads(&thread, 1, task, context) == 1 && pthread_join(thread, NULL) == 0;
}

struct gpu_task {
    int index;
    void (*run)(void *);
    void *context;
};

static void *run_gpu_task(void *context)
{
    const struct gpu_task *task = context;
    /* If this fails, so do the task's own calls. */
    gpu_use_device(task->index);
    task->run(task->context);
    return NULL;
}

bool run_on_gpu(int index, void (*task)(void *), void *context)
{
    return run_on_new_thread(run_gpu_task, &(struct gpu_task){index, task, context});
}

bool gpu_is_current(int index)
{
    int current;
    return gpu_current_device(&current) == GPU_OK && current == index;
}

struct start {
    int index;
    struct error *err;
    bool is_usable;
};

static void *start_gpu(void *context)
{
    struct start *start = context;
    start->is_usable = gpu_start(start->index, start->err);
    return NULL;
}

bool gpu_start_on_new_thread(int *index, struct error *err)
{
    /* If CUDA cannot name a device, it cannot start either, and gpu_start explains why. */
    if (*index == CURRENT_GPU && gpu_current_device(index) != GPU_OK)
        *index = 0;
    struct start start = {*index, err, false};
    return run_on_new_thread(start_gpu, &start) ? start.is_usable
                                                : fail_errno(err, "cannot start a thread");
}

/* A trial may outlast the job that began it, so its state belongs to the process. */
static _Atomic enum gpu_trial trial = TRIAL_FAILED;
static _Atomic pid_t trial_process;

static void *run_trial(void *unused)
{
    int count;
    const bool is_usable = gpu_count_devices(&count) == GPU_OK && count > 0 && gpu_is_idle(0) &&
                           gpu_self_test(0) == GPU_OK;
    trial = is_usable ? TRIAL_PASSED : TRIAL_FAILED;
    return unused;
}

/* The CUDA runtime is taken apart at exit, which must not happen while it is starting. */
static void wait_for_trial(void)
{
    while (trial == TRIAL_IS_RUNNING && trial_process == getpid())
        usleep(1000);
}

void gpu_trial_begin(void)
{
    if (atomic_exchange(&trial, TRIAL_IS_RUNNING) == TRIAL_IS_RUNNING)
        return;
    const bool is_first = atomic_exchange(&trial_process, getpid()) == 0;
    pthread_t thread;
    if ((!is_first || atexit(wait_for_trial) == 0) &&
        start_threads(&thread, 1, run_trial, NULL) == 1)
        pthread_detach(thread);
    else
        trial = TRIAL_FAILED;
}

enum gpu_trial gpu_trial_outcome(void)
{
    return trial;
}
