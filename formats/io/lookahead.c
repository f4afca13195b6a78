#include "formats/io/lookahead.h"

#include <errno.h>

#define SMALLEST_READ (256 * KIB)

struct view lookahead_view(struct lookahead *ahead, size_t size)
{
    struct buffer *held = &ahead->held;
    const size_t left = held->size - ahead->used;
    if (left < size && !ahead->is_at_break) {
        /* Reading as much as is moved keeps the moving linear. */
        const size_t wanted = max_u64(max_u64(size - left, left), SMALLEST_READ);
        if (left > 0)
            memmove(held->data, held->data + ahead->used, left);
        held->size = left;
        ahead->used = 0;
        uint8_t *room = buffer_reserve(held, wanted);
        const size_t count = room ? stream_read(ahead->stream, room, wanted) : 0;
        held->size += count;
        ahead->is_at_break = count < wanted;
    }
    return (struct view){held->data ? held->data + ahead->used : (const uint8_t *)"",
                         held->size - ahead->used, ahead->is_at_break};
}

bool lookahead_pass_break(struct lookahead *ahead, struct damage *damage)
{
    const size_t left = ahead->held.size - ahead->used;
    ahead->used = ahead->held.size = 0;
    if (!stream_take_damage(ahead->stream, damage))
        return false;
    damage->offset -= left;
    damage->lost_bytes += left;
    ahead->is_at_break = false;
    return true;
}

void lookahead_seek(struct lookahead *ahead, uint64_t offset)
{
    struct stream *stream = ahead->stream;
    ahead->used = ahead->held.size = stream->ahead_used = stream->ahead.size = 0;
    ahead->is_at_break = stream->drained = stream->source.ended = false;
    stream->offset = stream->source.position = offset;
}

bool lookahead_is_well(const struct lookahead *ahead, struct error *err)
{
    errno = ahead->held.failed ? ENOMEM : ahead->stream->source.error;
    return !is_our_failure(errno) || fail_errno(err, "cannot read");
}

void lookahead_free(struct lookahead *ahead)
{
    buffer_free(&ahead->held);
}
