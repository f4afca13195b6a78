/* The memory of batches, on the host or on a GPU. It lasts until its loader has closed and its last
 * batch is released. CUDA is never called on the user's threads, whose current device is theirs. */
#ifndef SRC_LOADER_POOL_H
#define SRC_LOADER_POOL_H

#include "formats/shards/parcel.h"
#include "include/shardvet.h"

enum {
    ON_HOST = -1,
};

struct sv_batch {
    struct pool *pool;
    struct sv_batch *next;
    uint8_t *bytes;
    size_t capacity;
    bool is_ahead;           /* Taken, and not yet handed over. */
    uint64_t release_number; /* Counts the pool's releases; 0 if it has never been out. */
    struct buffer shapes;
    struct buffer tensors; /* Of sv_tensor. */
    struct buffer names;   /* Strings, which outlive the manifest's. */
};

/* It keeps up to `most_held` batches that the user does not have. Returns NULL without memory. */
struct pool *pool_open(int device, size_t most_held);
void pool_close(struct pool *pool);

/* For a worker, which uses the pool's device. Returns a batch with room for the parcel that nothing
 * can still be using, and with its tensors described; or NULL. */
sv_batch *pool_take(struct pool *pool, const struct parcel *parcel, struct error *err);

/* The batch is the user's from now on. */
void pool_hand_over(sv_batch *batch);

/* Always false, like `fail`. */
bool fail_gpu(struct error *err, int status);
/* Runs a task on a thread of its own, and waits for it. False if that cannot be started. */
bool run_apart(void *(*task)(void *), void *context);

#endif
