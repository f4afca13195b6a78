/* The bytes that a format reads: a source, decompressed if need be, and the one buffer in which
 * detection and all readers read ahead. A "break" is the end of the stream or damage to it. */
#ifndef FORMATS_IO_STREAM_H
#define FORMATS_IO_STREAM_H

#include "base/error.h"
#include "formats/io/bomb.h"
#include "formats/io/members.h"

struct stream_gap {
    struct damage damage;
    uint64_t skipped;
};

struct stream {
    struct source source;
    struct members *members; /* NULL unless compressed. */
    uint64_t offset;         /* The offset of the next byte to be read. */
    /* `ahead` holds the bytes that were read early. Those from `view_start` on are unread, and the
     * view ends at `view_end`. A view grows in the same steps however far detection has peeked, so
     * that a reader's findings do not depend on how its format was found. */
    struct buffer ahead;
    size_t view_start, view_end;
    size_t view_step; /* The minimum by which a view grows. A reader may change it. */
    bool is_at_break; /* A break follows the view. */
    /* Damage that comes before or after the bytes in `ahead`. */
    struct stream_gap before, after;
    bool drained;
    uint64_t pulled;
    struct bomb_guard *bomb_guard; /* May be NULL. If it trips, the stream ends as if cancelled. */
};

/* The next bytes of a stream. Unlike a span, a view tells a parser whether more may follow, and so
 * whether a record that it cuts short is truncated. The bytes last until the view grows. */
struct view {
    const uint8_t *bytes;
    size_t size;
    bool is_last; /* A break follows these bytes. */
};

/* Returns NULL with the cause in errno. */
struct stream *stream_open(const struct place *place, const atomic_bool *cancelled);
void stream_close(struct stream *stream);

/* Fills `ahead` with up to `size` bytes, skipping damage at their start. Call it before any read,
 * or straight after damage. */
void stream_peek(struct stream *stream, size_t size);
/* Call it before any read. */
void stream_decompress(struct stream *stream, const struct codec *codec);

/* Puts a small compressed file wholly in view without copying, if it can. Call it before
 * reading. */
void stream_view_whole(struct stream *stream);

/* Adds `size` bytes to the view, or as many as there are before a break. */
void stream_grow_view(struct stream *stream, size_t size);

/* Returns the whole view, grown to at least `size` bytes unless a break comes first. */
static inline struct view stream_view(struct stream *stream, size_t size)
{
    const size_t held = stream->view_end - stream->view_start;
    /* Reading at least as much as is held keeps the cost of moving it linear. */
    if (held < size && !stream->is_at_break)
        stream_grow_view(stream, max_u64(max_u64(size - held, held), stream->view_step));
    return (struct view){stream->ahead.data ? stream->ahead.data + stream->view_start
                                            : (const uint8_t *)"",
                         stream->view_end - stream->view_start, stream->is_at_break};
}

/* Passes over bytes that are in view or have been peeked at. */
static inline void stream_skip(struct stream *stream, size_t size)
{
    stream->view_start += size;
    stream->view_end = max_u64(stream->view_end, stream->view_start);
    stream->offset += size;
}

/* Undoes stream_skip. The view must not have grown since. */
static inline void stream_unskip(struct stream *stream, size_t size)
{
    stream->view_start -= size;
    stream->offset -= size;
}

/* Reads less than `size` at a break. If stream_take_damage then finds damage, reading can go on. */
size_t stream_read(struct stream *stream, uint8_t *bytes, size_t size);
/* Appends up to `size` bytes to `out`, and returns how many. It reads in steps, so that a false
 * size costs no more memory than there is data. */
uint64_t stream_append(struct stream *stream, struct buffer *out, uint64_t size);

static inline bool stream_has_damage(const struct stream *stream)
{
    return stream->before.damage.records || stream->after.damage.records;
}

bool stream_take_damage(struct stream *stream, struct damage *damage);
/* Skips a view that ends at a break. Returns false at the end of the stream, and otherwise gives
 * the damage, which then includes the skipped bytes. */
bool stream_pass_break(struct stream *stream, struct damage *damage);
/* The stream must be a plain file. */
void stream_seek(struct stream *stream, uint64_t offset);
/* Returns a stream of a plain file's bytes from `start` up to `end`, for use by another thread. It
 * borrows the file, and takes over `memory` as its `ahead`, which is all that must be freed. */
struct stream stream_fork(const struct stream *stream, uint64_t start, uint64_t end,
                          struct buffer *memory);
/* The view then grows as if the stream began here. The bytes that were read ahead are kept. */
static inline void stream_empty_view(struct stream *stream)
{
    stream->view_end = stream->view_start;
    stream->is_at_break = false;
}
/* Fails if reading has failed for a reason that says nothing about the data, such as memory. */
bool stream_is_usable(const struct stream *stream, struct error *err);

/* Returns the ratio of stored bytes to stream bytes so far. */
double stream_stored_ratio(const struct stream *stream);
/* Adds all that is still unread to `damage`, and ends the stream. */
void stream_abandon(struct stream *stream, struct damage *damage);

/* True if the stream is a file's own bytes, which any thread can read at any offset. */
static inline bool stream_is_plain_file(const struct stream *stream)
{
    return stream->source.seekable && !stream->members;
}

#endif
