#include "src/dataset/decisions.h"

#define PENDING_SIZE (256 * KIB)

enum {
    VERDICTS_AT_ONCE = 4096,
};

struct verdict {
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
    decisions->verdicts = spill_buckets_open(decisions->spool.folder, memory / 8);
    return (decisions->verdicts || fail_memory(err)) && flush(decisions, err);
}

static uint64_t range_size(const struct decisions *decisions)
{
    return decisions->count / SPILL_BUCKETS + 1;
}

bool decisions_note(struct decisions *decisions, uint64_t ordinal, unsigned flag, uint64_t origin,
                    struct error *err)
{
    const struct verdict verdict = {ordinal, flag | origin << DECISION_ORIGIN_SHIFT};
    return spill_buckets_add(decisions->verdicts, ordinal / range_size(decisions), &verdict,
                             sizeof verdict, err);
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

/* There is room for one origin, and the highest flag's is the one that stays. */
static decision with_verdict(decision value, decision addition)
{
    const decision verdicts =
        DECIDED_DUPLICATE | DECIDED_CONFLICT | DECIDED_LEAK | DECIDED_SPLIT_LEAK;
    const decision details = ((decision)1 << DECISION_ORIGIN_SHIFT) - 1;
    return (addition & verdicts) > (value & verdicts) ? (value & details) | addition
                                                      : value | (addition & verdicts);
}

static bool apply_window(struct decisions *decisions, size_t bucket, uint64_t first, size_t count,
                         struct error *err)
{
    struct verdict verdicts[VERDICTS_AT_ONCE];
    const uint64_t size = decisions->verdicts->spill_buckets[bucket].size;
    decision *window = load(decisions, first, count, err);
    for (uint64_t offset = 0; window && offset < size; offset += sizeof verdicts) {
        const size_t step = min_u64(size - offset, sizeof verdicts);
        if (!spill_buckets_read(decisions->verdicts, bucket, offset, verdicts, step, err))
            return false;
        for (const struct verdict *verdict = verdicts; verdict < verdicts + step / sizeof *verdict;
             verdict++) {
            if (verdict->ordinal - first < count)
                window[verdict->ordinal - first] =
                    with_verdict(window[verdict->ordinal - first], verdict->addition);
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
             going && decisions->verdicts->spill_buckets[bucket].size > 0 && first < end;
             first += window)
            going = apply_window(decisions, bucket, first, min_u64(window, end - first), err);
    }
    spill_buckets_close(decisions->verdicts);
    decisions->verdicts = NULL;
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
    spill_buckets_close(decisions->verdicts);
}
