/* A CUDA stream that the loader owns, with an event on which a thread can sleep until the stream's
 * work is done. Call these functions only on a thread that uses the GPU. */
#ifndef SRC_LOADER_SENDER_H
#define SRC_LOADER_SENDER_H

#include "src/loader/pool.h"

/* Zero this before its first use. */
struct sender {
    void *stream, *done;
};

/* Returns CUDA's status, and does nothing if the stream is already open. Close it even after a
 * failure. */
int sender_open(struct sender *sender);
/* Sleeps until the stream's work has finished. `status` is the result of queueing that work.
 * Returns `status` if it is a failure, and otherwise the status of the wait. */
int sender_wait(const struct sender *sender, int status);
void sender_close(struct sender *sender);

#endif
