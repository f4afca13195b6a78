/* The bytes of a file or a pipe, as stored. */
#ifndef FORMATS_STREAM_SOURCE_H
#define FORMATS_STREAM_SOURCE_H

#include <stdatomic.h>

#include "formats/stream/damage.h"
#include "formats/stream/place.h"

struct source {
    int fd;
    bool seekable;
    uint64_t start; /* Standard input may be a file that someone has begun to read. */
    uint64_t size;  /* From `start`, as of opening; 0 unless seekable. */
    uint64_t position;
    bool ended;
    int error; /* The errno value that ended it. */
    const atomic_bool *cancelled;
};

/* Failure leaves the cause in errno. */
bool source_open(struct source *source, const struct place *place, const atomic_bool *cancelled);
void source_close(struct source *source);

/* Falls short only where the source ends. */
size_t source_read(struct source *source, uint8_t *bytes, size_t size);

static inline void source_fail(struct source *source, int error)
{
    source->error = error;
    source->ended = true;
}

/* Adds all that is still unread to `damage`, and ends the source. */
void source_abandon(struct source *source, struct damage *damage);
/* Describes a failed read; `error` is 0 if the file ended early. */
void describe_read_failure(struct damage *damage, int error, uint64_t lost_bytes);
/* Whether an errno value is this process's trouble, and so says nothing about the data. */
bool is_our_failure(int error);

#endif
