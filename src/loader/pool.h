/* The memory of batches, on the host or on a GPU. It lasts until its loader has closed and its last
 * batch is released. Freeing GPU memory makes CUDA wait for the whole device, so none is freed
 * during an epoch. */
#ifndef SRC_LOADER_POOL_H
#define SRC_LOADER_POOL_H

#include "formats/shards/tensor_batch.h"
#include "include/shardvet.h"
#include "src/loader/readers.h"

enum {
    ON_HOST = -1,
    WHOLE_BATCH = 0,
    RAGGED_SPARE_PART = 8, /* A batch that varies in size gets an eighth more room at first. */
};

struct sv_batch {
    struct pool *pool;
    struct sv_batch *next;
    /* WHOLE_BATCH, or one more than the index of the tensor that this is a copy of. */
    size_t content;
    uint8_t *bytes;
    size_t capacity;
    struct readers readers;
    uint64_t release_number; /* Counts the pool's releases; 0 if it has never been out. */
    struct buffer shapes;
    struct buffer tensors; /* Of sv_tensor. */
    struct buffer names;   /* Strings, which outlive the manifest's. */
};

/* `is_ragged` says that the batches vary in size. Returns NULL without memory. */
struct pool *pool_open(int device, bool is_ragged);
/* Between epochs: frees all the batches that are not out, except for `kept` whole ones. */
void pool_trim(struct pool *pool, size_t kept);
void pool_close(struct pool *pool);
/* False after a fork, when the lock may be held by a thread that is gone. */
bool pool_is_usable(const struct pool *pool);

/* For a thread that uses the pool's device. Returns a batch with room for the parcel that nothing
 * can still be using, and with its tensors described; or NULL. */
sv_batch *pool_take(struct pool *pool, const struct tensor_batch *tensor_batch, size_t content,
                    struct error *err);

/* How much to allocate for `size` bytes of a batch, so that later batches seldom need more. */
size_t pool_capacity_for(const struct pool *pool, size_t size, bool has_outgrown);

/* Always false, like `fail`. */
bool fail_gpu(struct error *err, int status);

#endif
