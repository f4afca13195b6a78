/* Copies data into a temporary file, to give random access to what can only be streamed. */
#ifndef FORMATS_IO_SPOOL_H
#define FORMATS_IO_SPOOL_H

#include "base/error.h"
#include "formats/io/stream.h"

/* Starts as zeros, apart from `folder`. The file has no name, so it is never left behind. */
struct spool {
    const char *folder; /* If NULL, $TMPDIR or /tmp is used. */
    bool is_open;
    int fd;
    uint64_t size;
};

struct spool_range {
    uint64_t start, size;
};

typedef bool byte_sink(void *context, const void *bytes, size_t size, struct error *err);

/* Appends to the file, which it creates on first use. */
bool spool_append(struct spool *spool, const void *bytes, size_t size, struct error *err);
/* Appends zeros, which take no room on disk. */
bool spool_append_hole(struct spool *spool, uint64_t size, struct error *err);
/* Appends bytes that must be overwritten before they are read. */
bool spool_reserve(struct spool *spool, uint64_t size, struct error *err);
/* These two access bytes that have already been appended. Any thread may call them. */
bool spool_read(const struct spool *spool, uint64_t start, void *bytes, size_t size,
                struct error *err);
bool spool_overwrite(const struct spool *spool, uint64_t start, const void *bytes, size_t size,
                     struct error *err);
/* Frees the disk space of a range. If the file system cannot, closing the file frees it. */
void spool_release(const struct spool *spool, uint64_t start, uint64_t size);
/* Reads a range in steps, and gives each to `sink`. */
bool spool_send(const struct spool *spool, struct spool_range range, byte_sink *sink, void *context,
                struct error *err);
/* Truncates the file at `start`. */
bool spool_rewind(struct spool *spool, uint64_t start, struct error *err);
/* Returns the place of the bytes from `start` to the end. */
struct place spool_place(const struct spool *spool, uint64_t start);
void spool_close(struct spool *spool);

/* Sets `place` to an uncompressed range of a file that holds the whole of an unread stream. Unless
 * the stream is a plain file, it is copied to the spool up to its first damage, and all that
 * follows counts as lost. A bomb gives an empty range. Returns false if the job cannot go on. */
bool spool_stream(struct spool *spool, struct stream *stream, struct place *place,
                  struct damage *damage, struct error *err);

#endif
