/* Reads a tar from front to back, each entry whole. */
#ifndef FORMATS_IO_ARCHIVES_TAR_STREAM_H
#define FORMATS_IO_ARCHIVES_TAR_STREAM_H

#include "base/error.h"
#include "formats/io/archives/tar_parser.h"
#include "formats/io/stream.h"

/* Its pointers last until the next step. With damage it has neither `data` nor `raw`. */
struct tar_entry {
    const char *name; /* As the tar has it, so never a path to write to. */
    enum entry_kind kind;
    const uint8_t *data;
    size_t size;
    /* The stream's own bytes: pax and long-name headers, header, data and padding. Any run of them
     * makes a tar, once two blocks of zeros follow. */
    const uint8_t *raw;
    size_t raw_size;
    uint64_t offset; /* Of `raw`, in the stream. */
};

struct tar_stream;

/* Borrows a stream from which nothing has been read. An entry of over `largest_entry` bytes is
 * passed over as damage. Returns NULL without memory. */
struct tar_stream *tar_stream_open(struct stream *stream, size_t largest_entry);
void tar_stream_close(struct tar_stream *tar);

/* TAR_ENTRY may come with damage that is the entry's alone. TAR_END comes once, when the stream has
 * been read to its end or its first damage; its damage counts all that is lost, and `entry` then
 * has the name of the member that was cut, or NULL. TAR_FAILED means that the job cannot go on. */
enum tar_step tar_stream_next(struct tar_stream *tar, struct tar_entry *entry,
                              struct damage *damage, struct error *err);

/* Adds to a list of strings the names of the regular files whose headers lie in the first bytes of
 * a tar. Returns false without memory. */
bool tar_names_in(const uint8_t *head, size_t size, struct buffer *names);

#endif
