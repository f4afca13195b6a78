/* When data that unpacks to vastly more than is stored is refused. Sound records are read at any
 * ratio, unless they would have to be unpacked to disk. */
#ifndef FORMATS_IO_BOMB_H
#define FORMATS_IO_BOMB_H

#include "base/error.h"
#include "formats/io/damage.h"

/* How much of a bomb is searched for records. */
#define MAX_EXCESS_BYTES (64 * MIB)

/* For what goes to disk: whether more than 1 GiB comes out, at over 1000 times what was stored. */
bool is_bomb(uint64_t size, uint64_t stored_size);
void describe_bomb(struct damage *damage, uint64_t lost_bytes);

/* All that the archives within one archive hold, which may be a bomb though none of them is. */
struct nested_archives {
    uint64_t stored_size; /* Of the outer archive. */
    uint64_t members, size;
};

bool nested_archives_add(struct nested_archives *nested_archives, uint64_t members, uint64_t size,
                         struct error *err);

/* For what is streamed. Its owner takes `excess_bytes` after each batch. */
struct bomb_guard {
    uint64_t limit;        /* Of `excess_bytes`. */
    uint64_t excess_bytes; /* Bytes that came out while the stream was at a bomb's ratio. */
};

/* Counts the last `count` of a stream's `size` bytes. Returns whether the fuse holds. */
bool bomb_guard_pass(struct bomb_guard *bomb_guard, size_t count, uint64_t size,
                     uint64_t stored_size);
bool refuse_bomb(struct error *err);

static inline bool bomb_guard_has_tripped(const struct bomb_guard *bomb_guard)
{
    return bomb_guard->excess_bytes > bomb_guard->limit;
}

#endif
