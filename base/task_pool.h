/* The tasks that wait for one of a job's threads. A step that must run in order hands its heavy
 * work to the other threads this way; see task_queue.h. The pool starts no thread itself. */
#ifndef BASE_TASK_POOL_H
#define BASE_TASK_POOL_H

#include <pthread.h>

#include "base/bytes.h"

struct pool_task {
    void (*run)(struct pool_task *task);
    struct pool_task *next;
    uint64_t number; /* Tasks are numbered from 1, and start in that order. */
};

/* Set `threads`, and zero the rest. Only one thread at a time may add tasks. */
struct task_pool {
    unsigned threads;
    /* Optional. It is called for each new task, to wake a thread that waits for other work. */
    void (*wake)(void *context);
    void *wake_context;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct pool_task *unfinished; /* A list, with the earliest task first. */
    struct pool_task *_Atomic waiting;
    uint64_t added;
    double cpu_seconds;
};

void task_pool_add(struct task_pool *pool, struct pool_task *task);
/* Runs tasks until none is waiting. */
void task_pool_run_waiting(struct task_pool *pool);
/* Runs tasks, and waits for more, until task_pool_end_service has set `is_over`. */
void task_pool_serve(struct task_pool *pool, const bool *is_over);
void task_pool_end_service(struct task_pool *pool, bool *is_over);

/* Returns the highest number up to which all tasks have ended. */
uint64_t task_pool_progress(struct task_pool *pool);
/* Runs tasks until all up to that number have ended. A task must not call this. */
void task_pool_reach(struct task_pool *pool, uint64_t number);
bool task_pool_has_ended(struct task_pool *pool, uint64_t number);
/* Waits for one task. A task may call this for an earlier one, as that has started already. */
void task_pool_wait_for(struct task_pool *pool, uint64_t number);

#endif
