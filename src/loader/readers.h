/* The user's GPU work that may still read a batch after the batch has been released. */
#ifndef SRC_LOADER_READERS_H
#define SRC_LOADER_READERS_H

#include "base/buffer.h"

/* Starts as zeros, which stands for no work. */
struct readers {
    enum {
        READERS_BEFORE_EVENTS, /* The work that precedes the first `recorded` events. */
        READERS_ON_ANY_STREAM,
        /* A stream was being captured into a graph, so no event could mark the end of its work. */
        READERS_IN_CAPTURE,
    } kind;
    struct buffer events; /* Of void *. They are kept for the next release. */
    size_t recorded;
};

/* Notes the work that is queued on the streams of a GPU now. Any thread may call this, and it does
 * not wait for that work. */
void readers_note(struct readers *readers, int device, void *const *streams, size_t count);

/* These two are for a thread that uses the GPU. The first sleeps until the work has ended, and
 * returns CUDA's status. It cannot wait for READERS_IN_CAPTURE. */
int readers_wait(struct readers *readers);
void readers_free(struct readers *readers);

#endif
