/* Makes one batch after another, on one worker. */
#ifndef SRC_LOADER_PACKER_H
#define SRC_LOADER_PACKER_H

#include "src/loader/sender.h"
#include "src/loader/window.h"

struct pinned_buffer {
    uint8_t *bytes;
    size_t size;
    struct pinned_buffer *outgrown;
};

/* Starts as zeros, but for the first four. */
struct packer {
    struct pool *pool;
    const struct feature_set *features; /* Or NULL. */
    enum simd_level simd;
    int device;

    struct buffer picks, plain_bytes;
    struct tensor_batch plain, featured;
    struct sender sender;
    /* Unpinning makes CUDA wait for the whole device, so outgrown buffers stay until the end. */
    struct pinned_buffer *pinned;
};

/* Returns the epoch's batch of that number, complete on its device; or NULL. */
sv_batch *packer_pack(struct packer *packer, const struct shuffle_window *window, uint64_t number,
                      struct error *err);
/* On the worker's thread. */
void packer_free(struct packer *packer);

#endif
