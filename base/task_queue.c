#include "base/task_queue.h"

#include <stdlib.h>

struct queued_task {
    struct pool_task base;
    const struct task_queue *queue;
    uint64_t lent_until; /* The pool's tasks up to this number may use the task's memory. */
    bool has_succeeded;
    struct error error;
    max_align_t task[];
};

struct task_queue task_queue_of(struct task_pool *pool, const struct task_ops *ops, void *owner,
                                size_t limit)
{
    const size_t useful = pool->threads > 1 ? 2 * (size_t)pool->threads : 1;
    return (struct task_queue){
        .pool = pool, .ops = ops, .owner = owner, .capacity = max_u64(min_u64(useful, limit), 1)};
}

static void run_entry(struct pool_task *base)
{
    struct queued_task *entry = (struct queued_task *)base;
    entry->has_succeeded = entry->queue->ops->work(entry->queue->owner, entry->task, &entry->error);
}

/* Finishes the tasks whose work is done, and waits until at most `left` are unfinished. */
static bool finish_tasks(struct task_queue *queue, size_t left, struct error *err)
{
    while (queue->finished < queue->submitted) {
        struct queued_task *entry = queue->entries[queue->finished % queue->capacity];
        if (queue->submitted - queue->finished > left)
            task_pool_reach(queue->pool, entry->base.number);
        else if (!task_pool_has_ended(queue->pool, entry->base.number))
            break;
        const uint64_t before = queue->pool->added;
        if (entry->has_succeeded && queue->ops->finish)
            entry->has_succeeded = queue->ops->finish(queue->owner, entry->task, &entry->error);
        entry->lent_until = queue->pool->added > before ? queue->pool->added : 0;
        if (!entry->has_succeeded) {
            *err = entry->error;
            return false;
        }
        queue->finished++;
    }
    return true;
}

void *task_queue_next(struct task_queue *queue, struct error *err)
{
    if (!finish_tasks(queue, queue->capacity - 1, err))
        return NULL;
    if (!queue->entries)
        queue->entries = calloc(queue->capacity, sizeof(struct queued_task *));
    struct queued_task **entry =
        queue->entries ? &queue->entries[task_queue_next_index(queue)] : NULL;
    if (entry && !*entry)
        *entry = calloc(1, sizeof **entry + queue->ops->size);
    if (!entry || !*entry) {
        error_set(err, "out of memory");
        return NULL;
    }
    task_pool_reach(queue->pool, (*entry)->lent_until);
    return (*entry)->task;
}

bool task_queue_submit(struct task_queue *queue, struct error *err)
{
    struct queued_task *entry = queue->entries[task_queue_next_index(queue)];
    entry->base.run = run_entry;
    entry->queue = queue;
    queue->submitted++;
    task_pool_add(queue->pool, &entry->base);
    queue->latest = entry->base.number;
    return finish_tasks(queue, queue->capacity, err);
}

bool task_queue_drain(struct task_queue *queue, struct error *err)
{
    return finish_tasks(queue, 0, err);
}

void task_queue_close(struct task_queue *queue)
{
    if (!queue->entries)
        return;
    task_pool_reach(queue->pool, queue->pool->added);
    for (size_t i = 0; i < queue->capacity; i++) {
        if (queue->entries[i] && queue->ops->free)
            queue->ops->free(queue->entries[i]->task);
        free(queue->entries[i]);
    }
    free(queue->entries);
    queue->entries = NULL;
    queue->submitted = queue->finished = 0;
}
