/* Runs a function on several threads, while the calling thread reports progress. */
#ifndef SRC_JOB_THREAD_POOL_H
#define SRC_JOB_THREAD_POOL_H

#include <pthread.h>

#include "src/job/job.h"

/* Counts the CPUs that this process's affinity and its container's quota allow. */
unsigned usable_cpus(void);

/* Returns how many threads have started. If that is too few, errno says why. */
unsigned start_threads(pthread_t *threads, unsigned size, void *(*work)(void *), void *context);
/* Waits until the condition is signalled, or for 20 ms at most. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Runs `work` on up to `size` threads. Meanwhile the calling thread reports the job's progress
 * every 20 ms, and calls `watch` unless it is NULL. Fails only if no thread can be started. */
bool thread_pool_run(struct job *job, unsigned size, void (*work)(void *), void (*watch)(void *),
                     void *context, struct error *err);

/* Limits the job's threads, because a small job would be finished before more could start. */
unsigned useful_threads(const struct job *job, size_t input_count);

/* Runs one long step on another thread, so that the caller sees progress and can cancel. Further
 * threads run the tasks that it submits. */
bool run_long_step(struct job *job, bool (*work)(void *context, struct error *err), void *context,
                   struct error *err);

#endif
