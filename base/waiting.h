/* Waits for another thread in code that a job's cancellation does not wake. */
#ifndef BASE_WAITING_H
#define BASE_WAITING_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

/* Like pthread_cond_wait, but it also returns after a short time. Returns false once `cancelled` is
 * set, as the awaited thread may then never signal. */
static inline bool wait_unless_cancelled(pthread_cond_t *changed, pthread_mutex_t *lock,
                                         const atomic_bool *cancelled)
{
    const long second = 1000000000, poll_period = second / 50;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + poll_period) / second;
    until.tv_nsec = (until.tv_nsec + poll_period) % second;
    if (!*cancelled)
        pthread_cond_timedwait(changed, lock, &until);
    return !*cancelled;
}

#endif
