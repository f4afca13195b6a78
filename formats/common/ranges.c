#include "formats/common/ranges.h"

#define MAX_STEP (4 * MIB)
#define MIN_VIEW_STEP (4 * KIB)
/* A worker reads at most two steps and this much beyond its range, however wrong its guess is. */
#define SPARE_REACH (512 * KIB)

enum {
    ORDERED_BATCHES = 8, /* Damage seldom comes alone, and each doubt discards work. */
};

static void rewind_to(struct reader *reader, uint64_t record, uint64_t offset)
{
    (void)record;
    (void)offset;
    struct ranges *ranges = reader->ranges;
    ranges->limit = ranges->turn + ranges->step;
    ranges->ordered_batches = ORDERED_BATCHES;
    ranges->is_parallel = ranges->is_in_doubt = false;
    stream_seek(ranges->stream, ranges->position);
    if (ranges->ops->resume)
        ranges->ops->resume(reader);
}

void ranges_init(struct ranges *ranges, struct reader *reader, struct stream *stream,
                 const struct range_ops *ops)
{
    *ranges = (struct ranges){.ops = ops,
                              .reader = reader,
                              .stream = stream,
                              .limit = NO_LIMIT,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    reader->ranges = ranges;
    reader->rewind_to = rewind_to;
}

static bool can_go_parallel(const struct ranges *ranges)
{
    const struct stream *stream = ranges->stream;
    return ranges->ops && ranges->limit != NO_LIMIT && ranges->ordered_batches == 0 &&
           stream_is_plain_file(stream) && !stream_has_damage(stream) && !stream->source.error &&
           ranges->limit < stream->source.size;
}

bool ranges_claim(struct ranges *ranges, struct batch *batch)
{
    if (!ranges->is_parallel) {
        if (batch->forbids_speculation || !can_go_parallel(ranges))
            return false;
        ranges->is_parallel = true;
        ranges->turn = ranges->limit - ranges->step;
    }
    batch->is_unread = true;
    batch->offset = ranges->limit - ranges->step;
    ranges->limit += ranges->step;
    return true;
}

/* True if the batch has reached its limit, and a record starts in the next range. */
static bool fills_range(const struct ranges *ranges, uint64_t limit, uint64_t end)
{
    return end >= limit && end - limit < ranges->step;
}

static void count_batch(struct ranges *ranges, struct batch *batch, uint64_t end, uint64_t stored)
{
    ranges->position = end;
    batch->first_record = ranges->next_record;
    ranges->next_record += batch->count + batch->damage.records;
    batch->stored_bytes = stored - min_u64(stored, ranges->stored_claimed);
    ranges->stored_claimed += batch->stored_bytes;
}

void ranges_end_batch(struct ranges *ranges, struct batch *batch, uint64_t start, uint64_t end)
{
    count_batch(ranges, batch, end, source_stored_position(&ranges->stream->source));
    ranges->ordered_batches -= ranges->ordered_batches > 0;
    const bool is_whole = end > start && !batch->damage.records;
    if (is_whole && ranges->limit == NO_LIMIT && end - start <= MAX_STEP) {
        ranges->step = end - start;
        ranges->limit = end + ranges->step;
    } else if (is_whole && fills_range(ranges, ranges->limit, end)) {
        ranges->limit += ranges->step;
    } else {
        ranges->limit = NO_LIMIT;
    }
}

/* Where a worker has started to cut a range, and where the next record starts. */
struct attempt {
    uint64_t from;
    uint64_t end; /* 0 if the range is in doubt. */
};

/* Cuts the range of a batch that is as `claim` has left it. With `guesses`, `from` is only the
 * range's start. */
static bool try_range(const struct ranges *ranges, struct batch *batch, bool guesses,
                      struct attempt *attempt, struct error *err)
{
    const uint64_t start = batch->offset, limit = start + ranges->step;
    const uint64_t size = ranges->stream->source.size;
    attempt->end = 0;
    if (limit >= size)
        return true;
    const uint64_t reach = min_u64(size, limit + 2 * ranges->step + SPARE_REACH);
    const uint64_t first = attempt->from - (guesses ? min_u64(start, ranges->ops->look_back) : 0);
    struct stream stream = stream_fork(ranges->stream, first, reach, batch->scratch);
    stream.view_step = max_u64(ranges->step / 16, MIN_VIEW_STEP);
    stream_peek(&stream, limit - first + 2 * stream.view_step);
    if (guesses) {
        ranges->ops->guess(ranges->reader, &stream, start, batch);
        attempt->from = stream.offset;
        stream_empty_view(&stream);
    }
    const uint64_t end =
        attempt->from < limit ? ranges->ops->cut(ranges->reader, &stream, limit, batch) : 0;
    if (fills_range(ranges, limit, end) && !batch->damage.records && !batch->last &&
        !stream.source.error && !(stream.is_at_break && reach < size))
        attempt->end = end;
    buffer_free(batch->scratch);
    *batch->scratch = stream.ahead;
    return stream_is_usable(&stream, err);
}

enum turn {
    TURN_LATER,
    TURN_NOW,
    TURN_NEVER, /* An earlier range is in doubt, or the job is cancelled. */
};

static enum turn turn_of(struct ranges *ranges, uint64_t start, bool waits)
{
    const atomic_bool *cancelled = ranges->stream->source.cancelled;
    pthread_mutex_lock(&ranges->lock);
    while (waits && ranges->turn != start && !ranges->is_in_doubt)
        waits = wait_unless_cancelled(&ranges->changed, &ranges->lock, cancelled);
    const enum turn turn = ranges->is_in_doubt || *cancelled ? TURN_NEVER
                           : ranges->turn == start           ? TURN_NOW
                                                             : TURN_LATER;
    pthread_mutex_unlock(&ranges->lock);
    return turn;
}

static void end_turn(struct ranges *ranges, bool is_accepted)
{
    pthread_mutex_lock(&ranges->lock);
    ranges->turn += is_accepted ? ranges->step : 0;
    ranges->is_in_doubt = !is_accepted;
    pthread_cond_broadcast(&ranges->changed);
    pthread_mutex_unlock(&ranges->lock);
}

bool ranges_cut(struct ranges *ranges, struct batch *batch, struct error *err)
{
    const struct batch claimed = *batch;
    const uint64_t start = batch->offset;
    /* No guess is needed if the range before has been cut already, as it has on one thread. */
    const bool guesses = turn_of(ranges, start, false) == TURN_LATER;
    struct attempt attempt = {.from = start};
    if (guesses && !try_range(ranges, batch, true, &attempt, err))
        return false;
    const bool has_turn = turn_of(ranges, start, true) == TURN_NOW;
    if (has_turn && (!guesses || attempt.from != ranges->position)) {
        *batch = claimed;
        attempt.from = ranges->position;
        if (!try_range(ranges, batch, false, &attempt, err))
            return false;
    }
    const bool is_accepted = has_turn && attempt.end > 0;
    if (is_accepted) {
        count_batch(ranges, batch, attempt.end, attempt.end);
        if (ranges->ops->accept && !ranges->ops->accept(ranges->reader, batch))
            return fail_memory(err);
    } else {
        *batch = claimed;
        batch->is_speculative = batch->is_in_doubt = true;
    }
    if (has_turn)
        end_turn(ranges, is_accepted);
    return true;
}
