/* Limits on compression bombs, which unpack to vastly more than is stored. Sound records are read
 * at any compression ratio, unless they would have to be unpacked to disk. */
#ifndef FORMATS_IO_BOMB_H
#define FORMATS_IO_BOMB_H

#include "base/error.h"
#include "formats/io/damage.h"

/* How many bytes of a bomb are searched for records before it is refused. */
#define MAX_EXCESS_BYTES (64 * MIB)

/* The limit for unpacking to disk: true above 1 GiB, at over 1000 times the stored size. */
bool is_bomb(uint64_t size, uint64_t stored_size);
void describe_bomb(struct damage *damage, uint64_t lost_bytes);

/* Totals of the archives inside one archive. Together they may be a bomb, though none is alone. */
struct nested_archives {
    uint64_t stored_size; /* The size of the outer archive. */
    uint64_t members, size;
};

bool nested_archives_add(struct nested_archives *nested, uint64_t members, uint64_t size,
                         struct error *err);

/* The limit for streams. The owner collects `excess_bytes` after each batch. */
struct bomb_guard {
    uint64_t limit;        /* The most `excess_bytes` that are allowed. */
    uint64_t excess_bytes; /* Bytes that were unpacked while the stream had a bomb's ratio. */
};

/* Counts the last `count` of a stream's `size` bytes. Returns false once over the limit. */
bool bomb_guard_pass(struct bomb_guard *guard, size_t count, uint64_t size, uint64_t stored_size);
bool refuse_bomb(struct error *err);

static inline bool bomb_guard_has_tripped(const struct bomb_guard *guard)
{
    return guard->excess_bytes > guard->limit;
}

#endif
