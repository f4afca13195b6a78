#include "src/loader/prefetch.h"

#include "src/job/thread_pool.h"

/* The functions from here up to `work` are called, and return, with the lock held. */

static void note_failure(struct prefetch *prefetch, uint64_t batch, const struct error *err)
{
    if (batch >= prefetch->first_failed)
        return;
    prefetch->first_failed = batch;
    prefetch->failure = *err;
    pthread_cond_signal(&prefetch->has_batch);
}

static void offer_batch(struct prefetch *prefetch)
{
    if (prefetch->ready[prefetch->batches_given % prefetch->depth])
        pthread_cond_signal(&prefetch->has_batch);
}

static void begin_windows(struct prefetch *prefetch)
{
    const struct epoch_plan *plan = prefetch->plan;
    for (;;) {
        const uint64_t end = (prefetch->windows_begun + 1) * plan->window_batches;
        const uint64_t first = max_u64(end - plan->window_batches, prefetch->first_batch);
        struct window_slot *slot = &prefetch->slots[prefetch->windows_begun % OPEN_WINDOWS];
        if (first >= min_u64(epoch_plan_batches(plan), prefetch->first_failed) ||
            slot->batches_left > 0)
            return;
        const struct shuffle_window *before =
            first > prefetch->first_batch
                ? &prefetch->slots[(prefetch->windows_begun - 1) % OPEN_WINDOWS].window
                : NULL;
        if (!window_begin(&slot->window, plan, prefetch->windows_begun, before,
                          &prefetch->idle_blocks)) {
            note_failure(prefetch, first, &(struct error){"out of memory"});
            return;
        }
        slot->tasks_taken = slot->tasks_done = 0;
        slot->batches_left = min_u64(end, epoch_plan_batches(plan)) - first;
        prefetch->windows_begun++;
        pthread_cond_broadcast(&prefetch->has_work);
    }
}

static bool pack_a_batch(struct prefetch *prefetch, struct packer *packer)
{
    const uint64_t number = prefetch->batches_begun;
    const uint64_t window = number / prefetch->plan->window_batches;
    struct window_slot *slot = &prefetch->slots[window % OPEN_WINDOWS];
    if (number >= min_u64(epoch_plan_batches(prefetch->plan), prefetch->first_failed) ||
        number >= prefetch->batches_given + prefetch->depth || window >= prefetch->windows_begun ||
        slot->tasks_done < window_tasks(&slot->window))
        return false;
    struct error err;
    prefetch->batches_begun++;
    pthread_mutex_unlock(&prefetch->lock);
    sv_batch *batch = packer_pack(packer, &slot->window, number, &err);
    pthread_mutex_lock(&prefetch->lock);
    prefetch->ready[number % prefetch->depth] = batch;
    if (!batch)
        note_failure(prefetch, number, &err);
    else if (prefetch->batches_begun >= prefetch->batches_given + prefetch->batches_per_wake)
        offer_batch(prefetch);
    slot->batches_left--;
    begin_windows(prefetch);
    return true;
}

static bool fill_a_window(struct prefetch *prefetch, struct buffer *scratch)
{
    const uint64_t window_batches = prefetch->plan->window_batches;
    for (uint64_t window = prefetch->batches_begun / window_batches;
         window < prefetch->windows_begun && window * window_batches < prefetch->first_failed;
         window++) {
        struct window_slot *slot = &prefetch->slots[window % OPEN_WINDOWS];
        if (slot->tasks_taken == window_tasks(&slot->window))
            continue;
        struct error err;
        const size_t task = slot->tasks_taken++;
        pthread_mutex_unlock(&prefetch->lock);
        const bool is_done = window_do(&slot->window, task, scratch, &err);
        pthread_mutex_lock(&prefetch->lock);
        if (!is_done)
            note_failure(prefetch, window * window_batches, &err);
        else if (++slot->tasks_done == window_tasks(&slot->window))
            pthread_cond_broadcast(&prefetch->has_work);
        return true;
    }
    return false;
}

static void *work(void *context)
{
    struct prefetch *prefetch = context;
    struct packer packer = prefetch->packer_template;
    struct buffer scratch = {0};
    pthread_mutex_lock(&prefetch->lock);
    while (!prefetch->stops) {
        if (pack_a_batch(prefetch, &packer))
            continue;
        offer_batch(prefetch);
        if (!fill_a_window(prefetch, &scratch))
            pthread_cond_wait(&prefetch->has_work, &prefetch->lock);
    }
    pthread_mutex_unlock(&prefetch->lock);
    packer_free(&packer);
    buffer_free(&scratch);
    return NULL;
}

bool prefetch_start(struct prefetch *prefetch, uint64_t first_batch, struct error *err)
{
    prefetch->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    prefetch->has_work = prefetch->has_batch = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    prefetch->stops = false;
    prefetch->first_batch = prefetch->batches_begun = prefetch->batches_given = first_batch;
    prefetch->windows_begun = first_batch / prefetch->plan->window_batches;
    prefetch->first_failed = UINT64_MAX;
    for (size_t i = 0; i < OPEN_WINDOWS; i++)
        prefetch->slots[i].batches_left = 0;
    begin_windows(prefetch);
    prefetch->started = start_threads(prefetch->threads, prefetch->thread_count, work, prefetch);
    return prefetch->started > 0 || fail_errno(err, "cannot start a thread");
}

enum prefetch_outcome prefetch_next(struct prefetch *prefetch, sv_batch **batch, struct error *err)
{
    pthread_mutex_lock(&prefetch->lock);
    const uint64_t number = prefetch->batches_given;
    const bool is_over = number == epoch_plan_batches(prefetch->plan);
    sv_batch **slot = &prefetch->ready[number % prefetch->depth];
    if (!is_over && !*slot && number < prefetch->first_failed)
        wait_briefly(&prefetch->has_batch, &prefetch->lock);
    const bool has_failed = number >= prefetch->first_failed;
    if (has_failed) {
        *err = prefetch->failure;
    } else if (*slot) {
        *batch = *slot;
        *slot = NULL;
        if (++prefetch->batches_given % prefetch->batches_per_wake == 0)
            pthread_cond_signal(&prefetch->has_work);
    }
    pthread_mutex_unlock(&prefetch->lock);
    return has_failed ? PREFETCH_HAS_FAILED : *batch || is_over ? PREFETCH_GIVES : PREFETCH_IS_LATE;
}

void prefetch_stop(struct prefetch *prefetch)
{
    if (prefetch->started == 0)
        return;
    pthread_mutex_lock(&prefetch->lock);
    prefetch->stops = true;
    pthread_cond_broadcast(&prefetch->has_work);
    pthread_mutex_unlock(&prefetch->lock);
    while (prefetch->started > 0)
        pthread_join(prefetch->threads[--prefetch->started], NULL);
    for (size_t i = 0; i < prefetch->depth; i++) {
        sv_batch_release_after(prefetch->ready[i], NULL, 0);
        prefetch->ready[i] = NULL;
    }
}

void prefetch_free(struct prefetch *prefetch)
{
    prefetch_stop(prefetch);
    for (size_t i = 0; i < OPEN_WINDOWS; i++)
        window_free(&prefetch->slots[i].window, &prefetch->idle_blocks);
}
