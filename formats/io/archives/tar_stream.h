/* Reads a tar from front to back, each entry whole. */
#ifndef FORMATS_IO_ARCHIVES_TAR_STREAM_H
#define FORMATS_IO_ARCHIVES_TAR_STREAM_H

#include "base/error.h"
#include "formats/io/archives/tar_parser.h"
#include "formats/io/stream.h"

/* Its pointers are valid until the next step. A damaged entry has neither `data` nor `raw`. */
struct tar_entry {
    const char *name; /* Exactly as stored, so never use it as a path to write to. */
    enum entry_kind kind;
    const uint8_t *data;
    size_t size;
    /* The entry as stored: pax and long-name headers, header, data and padding. Any sequence of
     * these, followed by two blocks of zeros, is a valid tar. */
    const uint8_t *raw;
    size_t raw_size;
    uint64_t offset; /* Where `raw` starts in the stream. */
};

struct tar_stream;

/* Borrows a stream that is at a header. An entry of over `max_entry_size` bytes is
 * skipped as damage. Returns NULL without memory. */
struct tar_stream *tar_stream_open(struct stream *stream, size_t max_entry_size);
void tar_stream_close(struct tar_stream *tar);
/* Call this after the stream has been moved to another header. */
void tar_stream_follow(struct tar_stream *tar);

/* TAR_ENTRY may come with damage that affects only that entry. TAR_END comes once, at the end of
 * the stream or at its first damage. `damage` then counts all that is lost, and `entry->name` is
 * the truncated member, or NULL. TAR_FAILED means that the job cannot go on. */
enum tar_step tar_stream_next(struct tar_stream *tar, struct tar_entry *entry,
                              struct damage *damage, struct error *err);

/* Adds to a list of strings the names of the regular files whose headers lie in the first bytes of
 * a tar. Returns false without memory. */
bool tar_names_in(const uint8_t *head, size_t size, struct buffer *names);

#endif
