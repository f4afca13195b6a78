/* A bounded queue of tasks of one kind, for a step that runs in order. The step fills in a task and
 * submits it. Any thread then does its work. During a later call on the queue, the step itself
 * finishes the task, in the order of submission. */
#ifndef BASE_TASK_QUEUE_H
#define BASE_TASK_QUEUE_H

#include "base/error.h"
#include "base/task_pool.h"

struct task_ops {
    size_t size; /* The size of a task. It starts as zeros, and keeps its contents for reuse. */
    bool (*work)(const void *owner, void *task, struct error *err);
    /* Optional. It may lend the task's memory to tasks that it submits to other queues. */
    bool (*finish)(void *owner, void *task, struct error *err);
    void (*free)(void *task); /* Optional. It also gets tasks that were never used. */
};

/* Start with task_queue_of. */
struct task_queue {
    struct task_pool *pool;
    const struct task_ops *ops;
    void *owner;
    size_t capacity;
    struct queued_task **entries;
    uint64_t submitted, finished;
    uint64_t latest; /* The pool's number for the latest task, or 0. */
};

/* The queue holds enough tasks to keep all threads busy, but no more than `limit`. */
struct task_queue task_queue_of(struct task_pool *pool, const struct task_ops *ops, void *owner,
                                size_t limit);

/* Returns the task to fill in, and the same one again until it is submitted. Like the two functions
 * after it, this fails if an earlier task has failed. */
void *task_queue_next(struct task_queue *queue, struct error *err);
bool task_queue_submit(struct task_queue *queue, struct error *err);
/* Finishes all tasks. */
bool task_queue_drain(struct task_queue *queue, struct error *err);
/* Waits for the pool's tasks, and frees the queue without finishing them. It may be zeroed. */
void task_queue_close(struct task_queue *queue);

/* Returns an index below the capacity. No unfinished task has that of the next one. */
static inline size_t task_queue_next_index(const struct task_queue *queue)
{
    return queue->submitted % queue->capacity;
}

#endif
