/* A packer builds batches from a window, one after another. Each worker thread has its own. */
#ifndef SRC_LOADER_PACKER_H
#define SRC_LOADER_PACKER_H

#include "src/loader/pool.h"
#include "src/loader/window.h"

/* A CUDA stream that the loader owns, with an event on which a thread can sleep until the stream's
 * work is done. Call its functions only on a thread that uses the GPU. Zero it before its first
 * use. */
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

struct pinned_buffer {
    uint8_t *bytes;
    size_t size;
    struct pinned_buffer *outgrown;
};

/* Set the first five members, and zero the rest. */
struct packer {
    struct pool *pool;
    const struct feature_set *features; /* NULL if the batches hold the stored tensors. */
    unsigned variations;                /* See enum feature_variation. */
    enum simd_level simd;
    int device;

    struct buffer picks, plain_bytes;
    struct tensor_batch plain, feature_family;
    struct copy_stream copy_stream;
    /* Unpinning makes CUDA wait for the whole device, so buffers that became too small are kept
     * until packer_free. */
    struct pinned_buffer *pinned;
};

/* Builds batch `number` of the epoch, and returns it once it is complete on its device. Returns
 * NULL on failure. */
sv_batch *packer_pack(struct packer *packer, const struct shuffle_window *window, uint64_t number,
                      struct error *err);
/* Call this on the worker's thread. */
void packer_free(struct packer *packer);

#endif
