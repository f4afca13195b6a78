/* A stream of the loader's own, with an event by which a thread can sleep until the stream is done.
 * All of this is for a thread that uses the GPU. */
#ifndef SRC_LOADER_SENDER_H
#define SRC_LOADER_SENDER_H

#include "src/loader/pool.h"

/* Starts as zeros. */
struct sender {
    void *stream, *done;
};

/* Returns CUDA's status, and does nothing if the sender is open. Close it either way. */
int sender_open(struct sender *sender);
/* Sleeps until the stream's work has ended. `status` is that of queueing the work, and the result
 * is the first failure. */
int sender_wait(const struct sender *sender, int status);
void sender_close(struct sender *sender);

#endif
