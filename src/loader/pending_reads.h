/* Tracks the user's GPU work that may still read a batch after the batch has been released. */
#ifndef SRC_LOADER_PENDING_READS_H
#define SRC_LOADER_PENDING_READS_H

#include "base/buffer.h"

/* A zeroed struct means that no work is pending. */
struct pending_reads {
    enum {
        READS_BEFORE_EVENTS, /* Only the work before the first `recorded` events may read it. */
        READS_ON_ANY_STREAM,
        /* A stream was being captured into a CUDA graph, so no event could mark the end of its
         * work. */
        READS_IN_CAPTURE,
    } kind;
    struct buffer events; /* An array of CUDA events, which are reused at the next release. */
    size_t recorded;
};

/* Records the work that is now queued on `streams`. Any thread may call this, and it does not wait
 * for that work. */
void pending_reads_record(struct pending_reads *pending_reads, int device, void *const *streams,
                          size_t count);

/* These two must be called on a thread that uses the GPU. The first sleeps until the work has
 * finished, and returns CUDA's status. It cannot wait for READS_IN_CAPTURE. */
int pending_reads_wait(struct pending_reads *pending_reads);
void pending_reads_free(struct pending_reads *pending_reads);

#endif
