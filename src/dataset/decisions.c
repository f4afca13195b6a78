#include "src/dataset/decisions.h"

#define PENDING_SIZE (256 * KIB)

enum {
    VERDICTS_AT_ONCE = 4096,
};

struct verdict {
    uint64_t ordinal;
    mark addition;
};

static bool flush(struct marks *marks, struct error *err)
{
    const size_t size = marks->pending.size;
    marks->pending.size = 0;
    return size == 0 || spool_append(&marks->spool, marks->pending.data, size, err);
}

mark *marks_extend(struct marks *marks, size_t count, struct error *err)
{
    if (marks->pending.size >= PENDING_SIZE && !flush(marks, err))
        return NULL;
    marks->count += count;
    mark *room = buffer_extend(&marks->pending, count * sizeof *room);
    return room || fail_memory(err) ? room : NULL;
}

bool marks_seal(struct marks *marks, size_t memory, struct error *err)
{
    marks->verdicts = piles_open(marks->spool.folder, memory / 8);
    return (marks->verdicts || fail_memory(err)) && flush(marks, err);
}

static uint64_t range_size(const struct marks *marks)
{
    return marks->count / PILES + 1;
}

bool marks_note(struct marks *marks, uint64_t ordinal, unsigned flag, uint64_t origin,
                struct error *err)
{
    const struct verdict verdict = {ordinal, flag | origin << MARK_ORIGIN_SHIFT};
    return piles_add(marks->verdicts, ordinal / range_size(marks), &verdict, sizeof verdict, err);
}

bool marks_read(const struct marks *marks, uint64_t first, size_t count, mark *out,
                struct error *err)
{
    return count == 0 ||
           spool_read(&marks->spool, first * sizeof *out, out, count * sizeof *out, err);
}

static mark *load(struct marks *marks, uint64_t first, size_t count, struct error *err)
{
    mark *window = buffer_reuse(&marks->pending, count * sizeof *window);
    return (window || fail_memory(err)) && marks_read(marks, first, count, window, err) ? window
                                                                                        : NULL;
}

static bool store(struct marks *marks, uint64_t first, size_t count, struct error *err)
{
    return spool_overwrite(&marks->spool, first * sizeof(mark), marks->pending.data,
                           count * sizeof(mark), err);
}

/* There is room for one origin, and the highest flag's is the one that stays. */
static mark with_verdict(mark value, mark addition)
{
    const mark verdicts = MARK_DUPLICATE | MARK_CONFLICT | MARK_LEAK | MARK_SPLIT_LEAK;
    const mark details = ((mark)1 << MARK_ORIGIN_SHIFT) - 1;
    return (addition & verdicts) > (value & verdicts) ? (value & details) | addition
                                                      : value | (addition & verdicts);
}

static bool apply_window(struct marks *marks, size_t pile, uint64_t first, size_t count,
                         struct error *err)
{
    struct verdict verdicts[VERDICTS_AT_ONCE];
    const uint64_t size = marks->verdicts->piles[pile].size;
    mark *window = load(marks, first, count, err);
    for (uint64_t offset = 0; window && offset < size; offset += sizeof verdicts) {
        const size_t step = min_u64(size - offset, sizeof verdicts);
        if (!piles_read(marks->verdicts, pile, offset, verdicts, step, err))
            return false;
        for (const struct verdict *verdict = verdicts; verdict < verdicts + step / sizeof *verdict;
             verdict++) {
            if (verdict->ordinal - first < count)
                window[verdict->ordinal - first] =
                    with_verdict(window[verdict->ordinal - first], verdict->addition);
        }
    }
    return window && store(marks, first, count, err);
}

bool marks_apply(struct marks *marks, size_t memory, struct error *err)
{
    const size_t window = memory / 4 / sizeof(mark);
    bool going = true;
    for (size_t pile = 0; going && pile < PILES; pile++) {
        const uint64_t end = min_u64((pile + 1) * range_size(marks), marks->count);
        for (uint64_t first = pile * range_size(marks);
             going && marks->verdicts->piles[pile].size > 0 && first < end; first += window)
            going = apply_window(marks, pile, first, min_u64(window, end - first), err);
    }
    piles_close(marks->verdicts);
    marks->verdicts = NULL;
    buffer_free(&marks->pending);
    return going;
}

bool marks_edit_units(struct marks *marks, void (*edit)(void *context, mark *unit, size_t count),
                      void *context, struct error *err)
{
    for (uint64_t first = 0; first < marks->count;) {
        const size_t count = min_u64(marks->count - first, 2 * LONGEST_UNIT);
        mark *window = load(marks, first, count, err);
        size_t done = 0;
        for (size_t end = 1; window && end <= count; end++) {
            if (end < count ? window[end] & MARK_FOLLOWS : first + count < marks->count)
                continue;
            edit(context, window + done, end - done);
            done = end;
        }
        if (!window || !store(marks, first, done, err))
            return false;
        first += done;
    }
    return true;
}

void marks_free(struct marks *marks)
{
    spool_close(&marks->spool);
    buffer_free(&marks->pending);
    piles_close(marks->verdicts);
}
