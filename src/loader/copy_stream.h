/* A CUDA stream that the loader owns, with an event on which a thread can sleep until the stream's
 * work is done. Call these functions only on a thread that uses the GPU. */
#ifndef SRC_LOADER_COPY_STREAM_H
#define SRC_LOADER_COPY_STREAM_H

#include "src/loader/pool.h"

/* Zero this before its first use. */
struct copy_stream {
    void *stream, *done;
};

/* Returns CUDA's status, and does nothing if the stream is already open. Close it even after a
 * failure. */
int copy_stream_open(struct copy_stream *copy_stream);
/* Sleeps until the stream's work has finished. `status` is the result of queueing that work.
 * Returns `status` if it is a failure, and otherwise the status of the wait. */
int copy_stream_wait(const struct copy_stream *copy_stream, int status);
void copy_stream_close(struct copy_stream *copy_stream);

#endif
