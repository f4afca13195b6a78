/* A stream's next bytes, for readers that must see far ahead before they know where to cut. */
#ifndef FORMATS_IO_LOOKAHEAD_H
#define FORMATS_IO_LOOKAHEAD_H

#include "base/error.h"
#include "formats/io/stream.h"

/* Starts as zeros, but for the stream, which it borrows. */
struct lookahead {
    struct stream *stream;
    struct buffer held;
    size_t used;
    bool is_at_break; /* The end of the stream, or damage, follows what is held. */
};

/* Lasts until more is asked for. */
struct view {
    const uint8_t *bytes;
    size_t size;
    bool is_last; /* Before a break. */
};

/* All that is held, which is at least `size` bytes unless it `is_last`. */
struct view lookahead_view(struct lookahead *ahead, size_t size);

static inline void lookahead_drop(struct lookahead *ahead, size_t size)
{
    ahead->used += size;
}

/* Of the view's first byte, in the stream. */
static inline uint64_t lookahead_offset(const struct lookahead *ahead)
{
    return ahead->stream->offset - (ahead->held.size - ahead->used);
}

/* Drops what is held before a break. Returns false at the end of the stream, and otherwise the
 * damage, which then includes those bytes. */
bool lookahead_pass_break(struct lookahead *ahead, struct damage *damage);
/* In a plain file. */
void lookahead_seek(struct lookahead *ahead, uint64_t offset);
/* Fails if reading has failed for a reason of our own. */
bool lookahead_is_well(const struct lookahead *ahead, struct error *err);
void lookahead_free(struct lookahead *ahead);

#endif
