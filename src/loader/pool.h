/* A pool owns and reuses the memory of batches, on the host or on a GPU. It lasts until its loader
 * is closed and its last batch is released. Freeing GPU memory makes CUDA wait for the whole
 * device, so none is freed during an epoch. */
#ifndef SRC_LOADER_POOL_H
#define SRC_LOADER_POOL_H

#include "formats/shards/tensor_batch.h"
#include "include/shardvet.h"
#include "src/loader/pending_reads.h"

enum {
    ON_HOST = -1,
    WHOLE_BATCH = 0,
    RAGGED_SPARE_PART = 8, /* A batch that varies in size gets an eighth more room at first. */
};

struct sv_batch {
    struct pool *pool;
    struct sv_batch *next;
    /* WHOLE_BATCH, or for a copy of one tensor, that tensor's index plus 1. */
    size_t content;
    uint8_t *bytes;
    size_t capacity;
    struct pending_reads pending_reads;
    uint64_t release_number; /* The pool's release count at its last release, or 0. */
    struct buffer shapes;
    struct buffer tensors; /* An array of sv_tensor. */
    struct buffer names; /* Copies of the names and dtypes, as a batch may outlive the manifest. */
};

/* `is_ragged` says that the batches vary in size. Returns NULL if memory runs out. */
struct pool *pool_open(int device, bool is_ragged);
/* Frees the batches that are not in use, except for `kept` whole ones. Call it between epochs. */
void pool_trim(struct pool *pool, size_t kept);
void pool_close(struct pool *pool);
/* False in a forked child, where the lock may be held by a thread that no longer exists. */
bool pool_is_usable(const struct pool *pool);

/* Returns a batch with room for `tensor_batch` and with its tensors described, or NULL on failure.
 * It waits until no GPU work can still read that memory. The calling thread must be using the
 * pool's device. */
sv_batch *pool_take(struct pool *pool, const struct tensor_batch *tensor_batch, size_t content,
                    struct error *err);

/* Returns how much to allocate for `size` bytes of a batch, so that later batches seldom need
 * more. */
size_t pool_capacity_for(const struct pool *pool, size_t size, bool has_outgrown);

/* Writes a message for a CUDA status to `err`. It always returns false, like `fail`. */
bool fail_gpu(struct error *err, int status);

#endif
