/* Finds where records resume after damage. Each format tests candidate places in its own way, and
 * `resync` is the one loop that moves that test along a stream. */
#ifndef FORMATS_COMMON_RESYNC_H
#define FORMATS_COMMON_RESYNC_H

#include <errno.h>

#include "formats/format.h"
#include "formats/io/stream.h"

enum resync_end {
    RESYNC_FOUND,
    RESYNC_AT_BREAK, /* Fewer than `min_size` bytes are left before a break. */
    RESYNC_GAVE_UP,  /* The search has reached its limit, or the job is cancelled. */
};

struct resync {
    struct stream *stream;
    size_t min_size;  /* No record starts in fewer bytes than this, which is at least 1. */
    size_t view_size; /* A test sees this many bytes, or all before a break. It may raise this. */
    bool keeps_bytes; /* The searched bytes stay in view. Otherwise they are skipped. */
    uint64_t at;      /* How far the search has come from where the view started. */
    uint64_t limit;   /* The search gives up when `at` reaches this. */
    void *context;    /* For the test. */
};

struct resync_step {
    size_t size;   /* No record starts in this many bytes. */
    bool is_found; /* A record starts straight after them. */
};

/* Calls `test` with the bytes from `search->at` on, and moves on by each step that it returns. The
 * test must not read the stream. The loop is inlined so that a test of one byte at a time costs no
 * call. */
static ALWAYS_INLINE enum resync_end
resync(struct resync *search, struct resync_step (*test)(struct resync *search, struct view rest))
{
    struct stream *stream = search->stream;
    struct view all = {0};
    while (search->at < search->limit) {
        if (*stream->source.cancelled) {
            /* The reader then fails, and does not report the unfinished search as a gap. */
            source_fail(&stream->source, ECANCELED);
            break;
        }
        const size_t kept = search->keeps_bytes ? search->at : 0;
        if (!search->keeps_bytes || all.size < kept + search->view_size)
            all = stream_view(stream, kept + search->view_size);
        if (all.size < kept + search->min_size)
            return RESYNC_AT_BREAK;
        const struct resync_step step =
            test(search, (struct view){all.bytes + kept, all.size - kept, all.is_last});
        search->at += step.size;
        if (!search->keeps_bytes)
            stream_skip(stream, step.size);
        if (step.is_found)
            return RESYNC_FOUND;
    }
    return RESYNC_GAVE_UP;
}

#endif
