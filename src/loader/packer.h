/* A packer builds batches from a window, one after another. Each worker thread has its own. */
#ifndef SRC_LOADER_PACKER_H
#define SRC_LOADER_PACKER_H

#include "src/loader/copy_stream.h"
#include "src/loader/window.h"

struct pinned_buffer {
    uint8_t *bytes;
    size_t size;
    struct pinned_buffer *outgrown;
};

/* Set the first four members, and zero the rest. */
struct packer {
    struct pool *pool;
    const struct feature_set *features; /* NULL if the batches hold the stored tensors. */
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
