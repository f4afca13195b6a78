#include "src/dataset/decisions.h"

#include "base/task_queue.h"

enum {
    UPDATES_AT_ONCE = 4096,
};

struct update {
    uint64_t ordinal;
    decision addition;
};

/* The task that applies one bucket's updates to a range of decisions. */
struct update_task {
    size_t bucket;
    uint64_t first;
    struct buffer values;
};

bool decisions_extend(struct decisions *decisions, size_t count, struct error *err)
{
    decisions->count += count;
    return spool_reserve(&decisions->spool, count * sizeof(decision), err);
}

bool decisions_write(const struct decisions *decisions, uint64_t first, size_t count,
                     const decision *values, struct error *err)
{
    return spool_overwrite(&decisions->spool, first * sizeof *values, values,
                           count * sizeof *values, err);
}

bool decisions_read(const struct decisions *decisions, uint64_t first, size_t count, decision *out,
                    struct error *err)
{
    return count == 0 ||
           spool_read(&decisions->spool, first * sizeof *out, out, count * sizeof *out, err);
}

bool decisions_seal(struct decisions *decisions, const struct job *job, struct error *err)
{
    const size_t memory = memory_budget(&job->options->whole);
    decisions->updates = spill_buckets_open(decisions->spool.folder, memory / 8,
                                            spill_task_count(job->tasks, memory));
    return decisions->updates || fail_memory(err);
}

static uint64_t range_size(const struct decisions *decisions)
{
    return decisions->count / SPILL_BUCKETS + 1;
}

bool decisions_queue_update(const struct decisions *decisions, size_t part, uint64_t ordinal,
                            unsigned flag, uint64_t origin, struct error *err)
{
    const struct update update = {ordinal, flag | origin << DECISION_ORIGIN_SHIFT};
    return spill_part_add(&decisions->updates->parts[part], ordinal / range_size(decisions),
                          &update, sizeof update, err);
}

/* Leaks matter more than other findings. Among each of the two, exact ones come before near ones.
 */
static int importance_of(decision value)
{
    const int of_leak = value & DECIDED_SPLIT_LEAK ? 2 : value & DECIDED_LEAK ? 1 : 0;
    if (value & DECIDED_NEAR)
        return of_leak ? 3 + of_leak : 1;
    return of_leak ? 5 + of_leak : value & DECIDED_CONFLICT ? 3 : value & DECIDED_DUPLICATE ? 2 : 0;
}

/* A decision has room for one origin, so it keeps that of the most important finding, and of those
 * the earliest. A near finding that is not the most important one is left out. */
static decision with_update(decision value, decision addition)
{
    const decision exact = DECIDED_DUPLICATE | DECIDED_CONFLICT;
    const decision flags = exact | DECIDED_LEAK | DECIDED_SPLIT_LEAK | DECIDED_NEAR;
    const decision details = ((decision)1 << DECISION_ORIGIN_SHIFT) - 1;
    const int lead = importance_of(addition) - importance_of(value);
    const bool wins = lead > 0 || (lead == 0 && decision_origin(addition) < decision_origin(value));
    const decision winner = wins ? addition : value, loser = wins ? value : addition;
    return winner | (value & details & ~flags) | (loser & (loser & DECIDED_NEAR ? exact : flags));
}

static bool apply_window(const void *owner, void *task, struct error *err)
{
    const struct decisions *decisions = owner;
    const struct update_task *window = task;
    struct update updates[UPDATES_AT_ONCE];
    decision *values = BUFFER_ITEMS(&window->values, decision);
    const size_t count = BUFFER_COUNT(&window->values, decision);
    const uint64_t size = spill_buckets_size(decisions->updates, window->bucket);
    if (!decisions_read(decisions, window->first, count, values, err))
        return false;
    for (uint64_t offset = 0; offset < size; offset += sizeof updates) {
        const size_t step = min_u64(size - offset, sizeof updates);
        if (!spill_buckets_read(decisions->updates, window->bucket, offset, updates, step, err))
            return false;
        for (const struct update *update = updates; update < updates + step / sizeof *update;
             update++) {
            const uint64_t index = update->ordinal - window->first;
            if (index < count)
                values[index] = with_update(values[index], update->addition);
        }
    }
    if (count == range_size(decisions))
        spill_buckets_discard(decisions->updates, window->bucket);
    return decisions_write(decisions, window->first, count, values, err);
}

static void free_window(void *task)
{
    buffer_free(&((struct update_task *)task)->values);
}

static bool submit_window(struct task_queue *queue, size_t bucket, uint64_t first, size_t count,
                          struct error *err)
{
    struct update_task *window = task_queue_next(queue, err);
    if (!window || !(buffer_reuse(&window->values, count * sizeof(decision)) || fail_memory(err)))
        return false;
    window->bucket = bucket;
    window->first = first;
    return task_queue_submit(queue, err);
}

bool decisions_apply(struct decisions *decisions, const struct job *job, struct error *err)
{
    static const struct task_ops ops = {
        .size = sizeof(struct update_task), .work = apply_window, .free = free_window};
    struct task_queue queue =
        task_queue_of(job->tasks, &ops, decisions, decisions->updates->part_count);
    const size_t most = memory_budget(&job->options->whole) / 4 / queue.capacity / sizeof(decision);
    bool going = true;
    for (size_t bucket = 0; going && bucket < SPILL_BUCKETS; bucket++) {
        const uint64_t end = min_u64((bucket + 1) * range_size(decisions), decisions->count);
        const bool has_updates = spill_buckets_size(decisions->updates, bucket) > 0;
        for (uint64_t first = bucket * range_size(decisions); going && has_updates && first < end;
             first += most)
            going = submit_window(&queue, bucket, first, min_u64(most, end - first), err);
    }
    going = going && task_queue_drain(&queue, err);
    task_queue_close(&queue);
    spill_buckets_close(decisions->updates);
    decisions->updates = NULL;
    return going;
}

bool decisions_edit_units(struct decisions *decisions,
                          void (*edit)(void *context, decision *unit, size_t count), void *context,
                          struct error *err)
{
    const size_t most = (size_t)2 * MAX_UNIT;
    decision *window = malloc(most * sizeof *window);
    bool going = window || fail_memory(err);
    for (uint64_t first = 0, done; going && first < decisions->count; first += done) {
        const size_t count = min_u64(decisions->count - first, most);
        going = decisions_read(decisions, first, count, window, err);
        done = 0;
        for (size_t end = 1; going && end <= count; end++) {
            if (end < count ? window[end] & DECIDED_FOLLOWS : first + count < decisions->count)
                continue;
            edit(context, window + done, end - done);
            done = end;
        }
        going = going && decisions_write(decisions, first, done, window, err);
    }
    free(window);
    return going;
}

void decisions_free(struct decisions *decisions)
{
    spool_close(&decisions->spool);
    spill_buckets_close(decisions->updates);
}
