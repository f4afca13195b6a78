#include "formats/io/stream.h"

#include <errno.h>
#include <stdlib.h>

#define VIEW_STEP (256 * KIB)
#define APPEND_STEP MIB

struct stream *stream_open(const struct place *place, const atomic_bool *cancelled)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->view_step = VIEW_STEP;
    if (source_open(&stream->source, place, cancelled))
        return stream;
    int cause = errno;
    stream_close(stream);
    errno = cause;
    return NULL;
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    members_close(stream->members);
    source_close(&stream->source);
    buffer_free(&stream->ahead);
    free(stream);
}

static size_t pull_unguarded(struct stream *stream, uint8_t *bytes, size_t size)
{
    struct damage *damage = &stream->after.damage;
    if (damage->records || stream->drained)
        return 0;
    if (stream->members) {
        size_t count = members_read(stream->members, bytes, size, damage, &stream->after.skipped);
        stream->drained = count < size && !damage->records;
        return count;
    }
    size_t count = source_read(&stream->source, bytes, size);
    stream->drained = stream->source.ended;
    if (stream->source.error) {
        source_describe_failure(&stream->source, damage, 0);
        source_abandon(&stream->source, damage);
    }
    return count;
}

static size_t pull(struct stream *stream, uint8_t *bytes, size_t size)
{
    const size_t count = pull_unguarded(stream, bytes, size);
    stream->pulled += count;
    if (stream->bomb_guard && !bomb_guard_pass(stream->bomb_guard, count, stream->pulled,
                                               source_stored_position(&stream->source))) {
        source_fail(&stream->source, ECANCELED);
        stream->drained = true;
    }
    return count;
}

static void run_out_of_memory(struct stream *stream)
{
    stream->source.error = ENOMEM;
    stream->drained = true;
}

void stream_peek(struct stream *stream, size_t size)
{
    struct buffer *ahead = &stream->ahead;
    if (stream->view_start == ahead->size)
        stream->view_start = stream->view_end = ahead->size = 0;
    while (ahead->size < size && !stream->drained && !stream->after.damage.records) {
        uint8_t *room = buffer_reserve(ahead, size - ahead->size);
        if (!room) {
            run_out_of_memory(stream);
            break;
        }
        ahead->size += pull(stream, room, size - ahead->size);
        if (ahead->size == 0 && !stream->before.damage.records) {
            stream->before = stream->after;
            stream->after = (struct stream_gap){0};
        }
    }
}

void stream_decompress(struct stream *stream, const struct codec *codec)
{
    stream->members = members_open(codec, &stream->source, stream->ahead.data, stream->ahead.size);
    stream->ahead.size = 0;
    stream->drained = false;
    if (!stream->members)
        run_out_of_memory(stream);
}

void stream_view_whole(struct stream *stream)
{
    struct buffer whole;
    if (!stream->members || stream_has_damage(stream) ||
        !members_take_whole(stream->members, &whole))
        return;
    buffer_free(&stream->ahead);
    stream->ahead = whole;
    stream->view_end = whole.size;
    stream->is_at_break = stream->drained = true;
}

/* Moves the unread bytes to the front of the buffer, and reads up to `size` more after them. */
static void refill(struct stream *stream, size_t size)
{
    struct buffer *ahead = &stream->ahead;
    ahead->size -= stream->view_start;
    if (ahead->size > 0 && stream->view_start > 0)
        memmove(ahead->data, ahead->data + stream->view_start, ahead->size);
    stream->view_end -= stream->view_start;
    stream->view_start = 0;
    uint8_t *room = buffer_reserve(ahead, size);
    if (room)
        ahead->size += pull(stream, room, size);
    else
        run_out_of_memory(stream);
}

void stream_grow_view(struct stream *stream, size_t size)
{
    size_t count = 0;
    if (!stream->before.damage.records) {
        const size_t peeked = stream->ahead.size - stream->view_end;
        if (peeked < size)
            refill(stream, size - peeked);
        count = min_u64(size, stream->ahead.size - stream->view_end);
    }
    stream->view_end += count;
    stream->is_at_break = count < size;
}

size_t stream_read(struct stream *stream, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    if (!stream->before.damage.records) {
        done = min_u64(size, stream->ahead.size - stream->view_start);
        if (done > 0)
            memcpy(bytes, stream->ahead.data + stream->view_start, done);
        stream_skip(stream, done);
        const size_t pulled = done < size ? pull(stream, bytes + done, size - done) : 0;
        stream->offset += pulled;
        done += pulled;
    }
    if (done < size)
        stream->is_at_break = true;
    return done;
}

uint64_t stream_append(struct stream *stream, struct buffer *out, uint64_t size)
{
    uint64_t done = 0;
    while (done < size) {
        const size_t wanted = min_u64(size - done, APPEND_STEP);
        uint8_t *room = buffer_reserve(out, wanted);
        const size_t count = room ? stream_read(stream, room, wanted) : 0;
        out->size += count;
        done += count;
        if (count < wanted)
            break;
    }
    return done;
}

bool stream_take_damage(struct stream *stream, struct damage *damage)
{
    struct stream_gap *gap = stream->before.damage.records ? &stream->before : &stream->after;
    if (!gap->damage.records)
        return false;
    *damage = gap->damage;
    damage->offset = stream->offset;
    stream->offset += gap->skipped;
    stream->is_at_break = false;
    *gap = (struct stream_gap){0};
    return true;
}

bool stream_pass_break(struct stream *stream, struct damage *damage)
{
    const size_t left = stream->view_end - stream->view_start;
    stream_skip(stream, left);
    if (!stream_take_damage(stream, damage))
        return false;
    damage->offset -= left;
    damage->lost_bytes += left;
    return true;
}

void stream_seek(struct stream *stream, uint64_t offset)
{
    stream->view_start = stream->view_end = stream->ahead.size = 0;
    stream->is_at_break = stream->drained = stream->source.ended = false;
    stream->offset = stream->source.position = offset;
}

struct stream stream_fork(const struct stream *stream, uint64_t start, uint64_t end,
                          struct buffer *memory)
{
    struct stream fork = {.source = stream->source, .ahead = *memory, .view_step = VIEW_STEP};
    *memory = (struct buffer){0};
    fork.source.size = end;
    stream_seek(&fork, start);
    return fork;
}

bool stream_is_usable(const struct stream *stream, struct error *err)
{
    errno = stream->source.error;
    return !is_process_failure(errno) || fail_errno(err, "cannot read");
}

double stream_stored_ratio(const struct stream *stream)
{
    const struct source *source = &stream->source;
    const double packed =
        source->position ? (double)source_stored_position(source) / (double)source->position : 1;
    return stream->members ? packed * members_stored_ratio(stream->members) : packed;
}

void stream_abandon(struct stream *stream, struct damage *damage)
{
    const size_t unread = stream->ahead.size - stream->view_start;
    damage->lost_bytes += unread;
    damage->stored_bytes += (double)unread * stream_stored_ratio(stream);
    stream->view_start = stream->view_end = stream->ahead.size;
    for (struct damage met; stream_take_damage(stream, &met);)
        damage_add(damage, &met);
    if (stream->members)
        members_abandon(stream->members, damage);
    else
        source_abandon(&stream->source, damage);
    stream->drained = true;
}
