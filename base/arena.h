/* An allocator whose blocks never move and are all freed together. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

/* Starts as zeros. After one allocation fails, all later ones fail too. */
struct arena {
    struct arena_block *used, *spare;
    bool failed;
};

/* Returns `size` + 1 bytes, aligned for any type, or NULL without memory. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_zeros(struct arena *arena, size_t size);
/* The copy ends with a zero byte. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Ends all allocations, but keeps up to 16 MiB for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
