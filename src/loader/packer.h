/* Makes one batch after another, on one worker. */
#ifndef SRC_LOADER_PACKER_H
#define SRC_LOADER_PACKER_H

#include "src/loader/pool.h"
#include "src/loader/window.h"

/* Starts as zeros, but for the first four. */
struct packer {
    struct pool *pool;
    const struct feature_set *features; /* Or NULL. */
    enum simd_level simd;
    int device;

    struct buffer picks, plain_bytes;
    struct parcel plain, featured;
    void *stream;
    uint8_t *pinned;
    size_t pinned_size;
};

/* Returns the epoch's batch of that number, complete on its device; or NULL. */
sv_batch *packer_pack(struct packer *packer, const struct shuffle_window *window, uint64_t number,
                      struct error *err);
/* On the worker's thread. */
void packer_free(struct packer *packer);

#endif
