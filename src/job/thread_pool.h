/* Worker threads. */
#ifndef SRC_JOB_THREAD_POOL_H
#define SRC_JOB_THREAD_POOL_H

#include <pthread.h>

#include "src/job/job.h"

/* The CPUs that this process may use, by its affinity and its container's quota. */
unsigned usable_cpus(void);

/* Returns how many have started, and leaves in errno why no more have. */
unsigned start_threads(pthread_t *threads, unsigned size, void *(*work)(void *), void *context);
/* For the condition, or a few hundredths of a second. */
void wait_a_little(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Runs `work` on up to `size` threads, while the calling thread runs `watch` every few hundredths
 * of a second until they are done. Fails only if no thread at all can be started. */
bool thread_pool_run(unsigned size, void (*work)(void *), void (*watch)(void *), void *context,
                     struct error *err);

/* Does one long task, during which the caller hears of progress and may cancel. */
bool run_task(struct job *job, bool (*work)(void *context, struct error *err), void *context,
              struct error *err);

#endif
