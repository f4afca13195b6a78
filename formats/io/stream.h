/* The bytes that a format reads: a source, decompressed if need be, with a look ahead. */
#ifndef FORMATS_IO_STREAM_H
#define FORMATS_IO_STREAM_H

#include "formats/io/bomb.h"
#include "formats/io/members.h"

struct stream_gap {
    struct damage damage;
    uint64_t skipped;
};

struct stream {
    struct source source;
    struct members *members; /* NULL unless compressed. */
    uint64_t offset;         /* Of the next byte to be read. */
    struct buffer ahead;
    size_t ahead_used;
    /* Damage on either side of the bytes ahead. */
    struct stream_gap before, after;
    bool drained;
    uint64_t pulled;
    struct bomb_guard
        *bomb_guard; /* Or NULL. Once it blows, the stream ends as if it were cancelled. */
};

/* Returns NULL with the cause in errno. */
struct stream *stream_open(const struct place *place, const atomic_bool *cancelled);
void stream_close(struct stream *stream);

/* Comes before any read, or straight after damage. Fills `ahead` with up to `size` bytes, passing
 * over damage at their start. */
void stream_peek(struct stream *stream, size_t size);
/* Comes before any read. */
void stream_decompress(struct stream *stream, const struct codec *codec);

/* Comes before any read. Reads a small compressed file into the empty `whole` without a copy, or
 * else does nothing. */
bool stream_take_whole(struct stream *stream, struct buffer *whole);

/* Falls short at the end or at damage; stream_take_damage tells which, and lets reading go on. */
size_t stream_read(struct stream *stream, uint8_t *bytes, size_t size);
bool stream_take_damage(struct stream *stream, struct damage *damage);
/* Passes over bytes that have been peeked at. */
void stream_skip(struct stream *stream, size_t size);

/* The stored bytes that each byte of the stream has cost so far. */
double stream_stored_share(const struct stream *stream);
/* Adds all that is still unread to `damage`, and ends the stream. */
void stream_abandon(struct stream *stream, struct damage *damage);

/* Whether the stream is a file's own bytes, which any thread can read at any offset. */
static inline bool stream_is_plain_file(const struct stream *stream)
{
    return stream->source.seekable && !stream->members;
}

#endif
