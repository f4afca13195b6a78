#include "formats/chess/lc0/lc0.h"

#include "base/text.h"
#include "formats/chess/lc0/records.h"
#include "formats/io/excerpt.h"

struct lc0_reader {
    struct reader base;
    size_t lead; /* The stream's view starts with this many records of the previous batch. */
    struct lc0_dialect dialect;
    struct lc0_game_finder finder;
    uint64_t next_record, games, stored_claimed;
};

/* Frames as many records as a batch may hold. Returns the frame that comes after them. */
static struct lc0_frame frame_records(const struct lc0_reader *reader, struct view view,
                                      struct lc0_batch *state)
{
    const size_t most = reader->lead + LC0_BATCH + LC0_CONTEXT;
    state->held = (struct records){.bytes = view.bytes, .starts = state->held_starts};
    for (size_t at = 0;; state->held.count++) {
        const struct lc0_frame frame =
            lc0_frame(view.bytes + at, view.size - at, reader->dialect.version);
        state->held_starts[state->held.count] = (uint32_t)at;
        if (state->held.count == most || frame.is_gap || frame.size > view.size - at)
            return frame;
        at += frame.size;
    }
}

static void number_games(struct lc0_reader *reader, struct lc0_batch *state, struct batch *batch)
{
    struct lc0_sample samples[2];
    const uint64_t before = reader->games;
    lc0_read_stored(&state->held, state->lead, &samples[0]);
    reader->games += reader->games == 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct lc0_sample *next =
            state->lead + i + 1 < state->held.count ? &samples[(i + 1) % 2] : NULL;
        if (next)
            lc0_read_stored(&state->held, state->lead + i + 1, next);
        reader->games += lc0_begins_game(&reader->finder, &samples[i % 2], next);
        state->games[i] = (int64_t)reader->games - 1;
    }
    batch->games = reader->games - before;
}

/* Deals with what ends a run of records: a gap, damage to the stream, or its end. */
static void handle_stop(struct lc0_reader *reader, struct lc0_frame frame, struct batch *batch)
{
    struct stream *stream = reader->base.stream;
    const uint64_t offset = stream->offset;
    const size_t size = frame.is_gap ? frame.size : stream_view(stream, 0).size;
    batch->torn_size = size;
    if (frame.is_gap) {
        damage_set(&batch->damage, RULE_GAP, size,
                   "%s bytes are no whole records; sound ones resume after them",
                   grouped(size).text);
        batch->damage.offset = offset;
        stream_skip(stream, size);
    } else if (stream_pass_break(stream, &batch->damage)) {
        return;
    } else {
        batch->last = true;
        if (size == 0)
            return;
        damage_set(&batch->damage, RULE_TRUNCATED, size,
                   "the data ends %zu byte%s into a record of %zu", size, plural(size), frame.size);
        batch->damage.offset = offset;
    }
    batch->damage.stored_bytes *= stream_stored_ratio(stream);
}

/* The next claim may overwrite the view while this batch is still being checked. */
static bool point_at_records(struct lc0_batch *state, struct batch *batch)
{
    const size_t size = record_start(&state->held, state->held.count);
    if (!batch->last) {
        batch->scratch->size = 0;
        buffer_append(batch->scratch, state->held.bytes, size + batch->torn_size);
        state->held.bytes = batch->scratch->data;
    }
    if (batch->scratch->failed)
        return false;
    batch->is_decoded = batch->count > 0;
    if (!state->held.bytes)
        return true;
    for (size_t i = 0; i <= batch->count; i++)
        state->starts[i] = (uint32_t)records_size(&state->held, state->lead, i);
    batch->starts = state->starts;
    batch->bytes = (uint8_t *)record_at(&state->held, state->lead);
    batch->torn = state->held.bytes + size;
    return true;
}

/* workspace_state tells kinds of state apart by this function, so `free` itself cannot be used. */
static void batch_free(void *state)
{
    free(state);
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct lc0_reader *reader = (struct lc0_reader *)base;
    struct stream *stream = reader->base.stream;
    struct lc0_batch *state = workspace_state(batch, sizeof *state, batch_free);
    if (!state)
        return fail_memory(err);
    const struct view view =
        stream_view(stream, LC0_MAX_HELD * (size_t)LC0_MAX_RECORD + LC0_FRAMING_LOOK);
    if (!reader->dialect.version)
        reader->dialect = lc0_find_dialect(view.bytes, view.size);
    const struct lc0_frame frame = frame_records(reader, view, state);
    state->dialect = reader->dialect;
    state->lead = reader->lead;
    state->first_record = batch->first_record = reader->next_record;
    batch->count = min_u64(state->held.count - reader->lead, LC0_BATCH);
    batch->offset = stream->offset + record_start(&state->held, reader->lead);
    if (batch->count > 0)
        number_games(reader, state, batch);

    const size_t end = reader->lead + batch->count;
    reader->lead = end < state->held.count ? LC0_CONTEXT : 0;
    stream_skip(stream, record_start(&state->held, end - reader->lead));
    if (end == state->held.count)
        handle_stop(reader, frame, batch);
    state->is_whole_chunk = batch->first_record == 0 && batch->last;
    state->original = state->is_whole_chunk && !batch->damage.records ? original_in_memory(stream)
                                                                      : span_of("", 0);
    reader->next_record += batch->count + batch->damage.records;
    batch->stored_bytes = source_stored_position(&stream->source) - reader->stored_claimed;
    reader->stored_claimed += batch->stored_bytes;
    return (point_at_records(state, batch) || fail_memory(err)) && stream_is_usable(stream, err);
}

bool lc0_open(const struct opening *opening, struct reader **opened, struct damage *damage,
              struct error *err)
{
    (void)damage;
    struct lc0_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct lc0_reader){
        .base = {.format = opening->format, .stream = opening->stream, .claim = claim}};
    stream_view_whole(opening->stream);
    *opened = &reader->base;
    return true;
}
