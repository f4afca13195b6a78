#include "src/dataset/decisions.h"

#define PENDING_SIZE (256 * KIB)

enum {
    UPDATES_AT_ONCE = 4096,
};

struct update {
    uint64_t ordinal;
    decision addition;
};

static bool flush(struct decisions *decisions, struct error *err)
{
    const size_t size = decisions->pending.size;
    decisions->pending.size = 0;
    return size == 0 || spool_append(&decisions->spool, decisions->pending.data, size, err);
}

decision *decisions_extend(struct decisions *decisions, size_t count, struct error *err)
{
    if (decisions->pending.size >= PENDING_SIZE && !flush(decisions, err))
        return NULL;
    decisions->count += count;
    decision *room = buffer_extend(&decisions->pending, count * sizeof *room);
    return room || fail_memory(err) ? room : NULL;
}

bool decisions_seal(struct decisions *decisions, size_t memory, struct error *err)
{
    decisions->updates = spill_buckets_open(decisions->spool.folder, memory / 8);
    return (decisions->updates || fail_memory(err)) && flush(decisions, err);
}

static uint64_t range_size(const struct decisions *decisions)
{
    return decisions->count / SPILL_BUCKETS + 1;
}

bool decisions_queue_update(struct decisions *decisions, uint64_t ordinal, unsigned flag,
                            uint64_t origin, struct error *err)
{
    const struct update update = {ordinal, flag | origin << DECISION_ORIGIN_SHIFT};
    return spill_buckets_add(decisions->updates, ordinal / range_size(decisions), &update,
                             sizeof update, err);
}

bool decisions_read(const struct decisions *decisions, uint64_t first, size_t count, decision *out,
                    struct error *err)
{
    return count == 0 ||
           spool_read(&decisions->spool, first * sizeof *out, out, count * sizeof *out, err);
}

static decision *load(struct decisions *decisions, uint64_t first, size_t count, struct error *err)
{
    decision *window = buffer_reuse(&decisions->pending, count * sizeof *window);
    return (window || fail_memory(err)) && decisions_read(decisions, first, count, window, err)
               ? window
               : NULL;
}

static bool store(struct decisions *decisions, uint64_t first, size_t count, struct error *err)
{
    return spool_overwrite(&decisions->spool, first * sizeof(decision), decisions->pending.data,
                           count * sizeof(decision), err);
}

/* A decision has room for one origin, so it keeps that of the highest flag. */
static decision with_update(decision value, decision addition)
{
    const decision flags = DECIDED_DUPLICATE | DECIDED_CONFLICT | DECIDED_LEAK | DECIDED_SPLIT_LEAK;
    const decision details = ((decision)1 << DECISION_ORIGIN_SHIFT) - 1;
    return (addition & flags) > (value & flags) ? (value & details) | addition
                                                : value | (addition & flags);
}

static bool apply_window(struct decisions *decisions, size_t bucket, uint64_t first, size_t count,
                         struct error *err)
{
    struct update updates[UPDATES_AT_ONCE];
    const uint64_t size = decisions->updates->items[bucket].size;
    decision *window = load(decisions, first, count, err);
    for (uint64_t offset = 0; window && offset < size; offset += sizeof updates) {
        const size_t step = min_u64(size - offset, sizeof updates);
        if (!spill_buckets_read(decisions->updates, bucket, offset, updates, step, err))
            return false;
        for (const struct update *update = updates; update < updates + step / sizeof *update;
             update++) {
            if (update->ordinal - first < count)
                window[update->ordinal - first] =
                    with_update(window[update->ordinal - first], update->addition);
        }
    }
    return window && store(decisions, first, count, err);
}

bool decisions_apply(struct decisions *decisions, size_t memory, struct error *err)
{
    const size_t window = memory / 4 / sizeof(decision);
    bool going = true;
    for (size_t bucket = 0; going && bucket < SPILL_BUCKETS; bucket++) {
        const uint64_t end = min_u64((bucket + 1) * range_size(decisions), decisions->count);
        for (uint64_t first = bucket * range_size(decisions);
             going && decisions->updates->items[bucket].size > 0 && first < end; first += window)
            going = apply_window(decisions, bucket, first, min_u64(window, end - first), err);
    }
    spill_buckets_close(decisions->updates);
    decisions->updates = NULL;
    buffer_free(&decisions->pending);
    return going;
}

bool decisions_edit_units(struct decisions *decisions,
                          void (*edit)(void *context, decision *unit, size_t count), void *context,
                          struct error *err)
{
    for (uint64_t first = 0; first < decisions->count;) {
        const size_t count = min_u64(decisions->count - first, 2 * MAX_UNIT);
        decision *window = load(decisions, first, count, err);
        size_t done = 0;
        for (size_t end = 1; window && end <= count; end++) {
            if (end < count ? window[end] & DECIDED_FOLLOWS : first + count < decisions->count)
                continue;
            edit(context, window + done, end - done);
            done = end;
        }
        if (!window || !store(decisions, first, done, err))
            return false;
        first += done;
    }
    return true;
}

void decisions_free(struct decisions *decisions)
{
    spool_close(&decisions->spool);
    buffer_free(&decisions->pending);
    spill_buckets_close(decisions->updates);
}
