#include "base/task_pool.h"

#include "base/clock.h"

/* These three are entered and left with the lock held. */

static void run_or_wait(struct task_pool *pool)
{
    struct pool_task *task = pool->waiting;
    if (!task) {
        pthread_cond_wait(&pool->changed, &pool->lock);
        return;
    }
    pool->waiting = task->next;
    pthread_mutex_unlock(&pool->lock);
    const double began = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    task->run(task);
    const double spent = seconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
    pthread_mutex_lock(&pool->lock);
    pool->cpu_seconds += spent;
    struct pool_task **link = &pool->unfinished;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    pthread_cond_broadcast(&pool->changed);
}

static uint64_t progress(const struct task_pool *pool)
{
    return pool->unfinished ? pool->unfinished->number - 1 : pool->added;
}

static bool has_ended(const struct task_pool *pool, uint64_t number)
{
    const struct pool_task *task = pool->unfinished;
    while (task && task->number < number)
        task = task->next;
    return !task || task->number > number;
}

void task_pool_add(struct task_pool *pool, struct pool_task *task)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_task **link = &pool->unfinished;
    while (*link)
        link = &(*link)->next;
    *link = task;
    task->next = NULL;
    task->number = ++pool->added;
    if (!pool->waiting)
        pool->waiting = task;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    if (pool->threads <= 1)
        task_pool_run_waiting(pool);
    else if (pool->wake)
        pool->wake(pool->wake_context);
}

void task_pool_run_waiting(struct task_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->waiting)
        run_or_wait(pool);
    pthread_mutex_unlock(&pool->lock);
}

void task_pool_serve(struct task_pool *pool, const bool *is_over)
{
    pthread_mutex_lock(&pool->lock);
    while (!*is_over || pool->waiting)
        run_or_wait(pool);
    pthread_mutex_unlock(&pool->lock);
}

void task_pool_end_service(struct task_pool *pool, bool *is_over)
{
    pthread_mutex_lock(&pool->lock);
    *is_over = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

uint64_t task_pool_progress(struct task_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    const uint64_t number = progress(pool);
    pthread_mutex_unlock(&pool->lock);
    return number;
}

void task_pool_reach(struct task_pool *pool, uint64_t number)
{
    pthread_mutex_lock(&pool->lock);
    while (progress(pool) < number)
        run_or_wait(pool);
    pthread_mutex_unlock(&pool->lock);
}

bool task_pool_has_ended(struct task_pool *pool, uint64_t number)
{
    pthread_mutex_lock(&pool->lock);
    const bool is_over = has_ended(pool, number);
    pthread_mutex_unlock(&pool->lock);
    return is_over;
}

void task_pool_wait_for(struct task_pool *pool, uint64_t number)
{
    pthread_mutex_lock(&pool->lock);
    while (!has_ended(pool, number))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
