#include "formats/io/stream.h"

#include <errno.h>
#include <stdlib.h>

struct stream *stream_open(const struct place *place, const atomic_bool *cancelled)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream || source_open(&stream->source, place, cancelled))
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
    if (stream->ahead_used == ahead->size)
        stream->ahead_used = ahead->size = 0;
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

bool stream_take_whole(struct stream *stream, struct buffer *whole)
{
    if (!stream->members || stream->before.damage.records || stream->after.damage.records ||
        !members_take_whole(stream->members, whole))
        return false;
    stream->ahead_used = stream->ahead.size;
    stream->offset = whole->size;
    stream->drained = true;
    return true;
}

size_t stream_read(struct stream *stream, uint8_t *bytes, size_t size)
{
    if (stream->before.damage.records)
        return 0;
    size_t done = min_u64(size, stream->ahead.size - stream->ahead_used);
    if (done > 0)
        memcpy(bytes, stream->ahead.data + stream->ahead_used, done);
    stream->ahead_used += done;
    if (done < size)
        done += pull(stream, bytes + done, size - done);
    stream->offset += done;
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
    *gap = (struct stream_gap){0};
    return true;
}

double stream_stored_share(const struct stream *stream)
{
    const struct source *source = &stream->source;
    const double packed =
        source->position ? (double)source_stored_position(source) / (double)source->position : 1;
    return stream->members ? packed * members_stored_share(stream->members) : packed;
}

void stream_abandon(struct stream *stream, struct damage *damage)
{
    const size_t unread = stream->ahead.size - stream->ahead_used;
    damage->lost_bytes += unread;
    damage->stored_bytes += (double)unread * stream_stored_share(stream);
    stream->ahead_used = stream->ahead.size;
    for (struct damage met; stream_take_damage(stream, &met);)
        damage_add(damage, &met);
    if (stream->members)
        members_abandon(stream->members, damage);
    else
        source_abandon(&stream->source, damage);
    stream->drained = true;
}

void stream_skip(struct stream *stream, size_t size)
{
    stream->ahead_used += size;
    stream->offset += size;
}
