/* Many allocations that stay where they are, and are all given back at once. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

/* Starts as zeros. A failed allocation sticks, as in a buffer. */
struct arena {
    struct arena_block *used, *spare;
    bool failed;
};

/* Aligned for any type, with one more byte for a string's terminator. NULL without memory. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_zeros(struct arena *arena, size_t size);
/* The copy ends with a zero byte. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Keeps some of the memory for the next round. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
