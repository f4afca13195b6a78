/* Gives random access to what can only be read from front to back, by way of a temporary file. */
#ifndef FORMATS_IO_SPOOL_H
#define FORMATS_IO_SPOOL_H

#include "base/error.h"
#include "formats/io/stream.h"

/* Starts as zeros, but for `folder`. Its file has no name, so nothing is ever left behind. */
struct spool {
    const char *folder; /* NULL for $TMPDIR, or else /tmp. */
    bool is_open;
    int fd;
    uint64_t size;
};

/* Creates the file if need be, and adds to its end. */
bool spool_append(struct spool *spool, const void *bytes, size_t size, struct error *err);
/* The same for zeros, which take no room on disk. */
bool spool_append_hole(struct spool *spool, uint64_t size, struct error *err);
/* These two are for bytes that have been appended. */
bool spool_read(const struct spool *spool, uint64_t start, void *bytes, size_t size,
                struct error *err);
bool spool_overwrite(struct spool *spool, uint64_t start, const void *bytes, size_t size,
                     struct error *err);
/* Takes back all from `start` on. */
bool spool_rewind(struct spool *spool, uint64_t start, struct error *err);
/* The part from `start` to the end. */
struct place spool_place(const struct spool *spool, uint64_t start);
void spool_close(struct spool *spool);

/* Gives a plain part of a file that holds all of a stream, from which nothing has been read yet.
 * A stream that is no plain file is copied to the spool, up to its end or its first damage.
 * The damage then includes all that follows it. A bomb gives an empty part.
 * Returns false if the job cannot go on, as with a full disk. */
bool spool_stream(struct spool *spool, struct stream *stream, struct place *place,
                  struct damage *damage, struct error *err);

#endif
