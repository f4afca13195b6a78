/* An excerpt is a range of an input that has been checked, and that a writer can read again. Its
 * CRC-32 proves that the bytes are still the same.
 *
 * The "original" of a compressed stream is the excerpt of its stored bytes. If no record is lost, a
 * writer copies the original and need not compress. Until it knows that, it only notes the records
 * as an excerpt of the stream, and reads them again if a later one is lost. */
#ifndef FORMATS_IO_EXCERPT_H
#define FORMATS_IO_EXCERPT_H

#include "base/span.h"
#include "formats/io/spool.h"

/* The zeroed struct stands for no excerpt. */
struct excerpt {
    bool exists;
    struct place place;
    bool is_gzip; /* The range counts the bytes after inflating. */
    const atomic_bool *cancelled;
    uint64_t start, size;
    uint32_t crc;
};

/* Returns an empty excerpt at `start`, if the stream is a gzip file or a deflated zip member that
 * can be opened again. */
struct excerpt excerpt_begin(const struct stream *stream, uint64_t start);
/* Adds the next `size` bytes, whose CRC-32 is `crc`. */
void excerpt_extend(struct excerpt *excerpt, uint64_t size, uint32_t crc);
/* Reads the bytes again for `sink`. It fails if they have changed, but may have sent them by then.
 * `name` is for the message. */
bool excerpt_send(const struct excerpt *excerpt, const char *name, byte_sink *sink, void *context,
                  struct error *err);

/* Returns the original if the stream has been read to its end, and has turned out to be one sound
 * gzip member or deflate stream with nothing after it. */
struct excerpt original_of(const struct stream *stream);
/* Returns the original of a gzip if all of it is still in memory, and otherwise an empty span. It
 * lasts as long as the stream. */
struct span original_in_memory(const struct stream *stream);

#endif
