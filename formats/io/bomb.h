/* When data that unpacks to vastly more than is stored is refused. Sound records are read at any
 * ratio, unless they would have to be unpacked to disk. */
#ifndef FORMATS_IO_BOMB_H
#define FORMATS_IO_BOMB_H

#include "base/error.h"
#include "formats/io/damage.h"

/* How much of a bomb is searched for records. */
#define MOST_WASTE (64 * MIB)

/* For what goes to disk: whether more than 1 GiB comes out, at over 1000 times what was stored. */
bool is_bomb(uint64_t size, uint64_t stored_size);
void describe_bomb(struct damage *damage, uint64_t lost_bytes);

/* All that the archives within one archive hold, which may be a bomb though none of them is. */
struct nest {
    uint64_t stored_size; /* Of the outer archive. */
    uint64_t members, size;
};

bool nest_add(struct nest *nest, uint64_t members, uint64_t size, struct error *err);

/* For what is streamed. Its owner takes `swollen` after each batch. */
struct fuse {
    uint64_t limit;   /* Of `swollen`. */
    uint64_t swollen; /* Bytes that came out while the stream was at a bomb's ratio. */
};

/* Counts the last `count` of a stream's `size` bytes. Returns whether the fuse holds. */
bool fuse_pass(struct fuse *fuse, size_t count, uint64_t size, uint64_t stored_size);
bool refuse_waste(struct error *err);

static inline bool fuse_is_blown(const struct fuse *fuse)
{
    return fuse->swollen > fuse->limit;
}

#endif
