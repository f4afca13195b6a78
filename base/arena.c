#include "base/arena.h"

#include <stdlib.h>

#define MIN_BLOCK_SIZE (64 * KIB)
#define MAX_KEPT (16 * MIB)

enum {
    ALIGNMENT = 64,
};

struct arena_block {
    struct arena_block *next;
    size_t size, capacity;
    _Alignas(ALIGNMENT) uint8_t bytes[];
};

static struct arena_block *take_block(struct arena *arena, size_t size)
{
    for (struct arena_block **link = &arena->spare; *link; link = &(*link)->next) {
        struct arena_block *block = *link;
        if (block->capacity >= size) {
            *link = block->next;
            return block;
        }
    }
    const size_t capacity = max_u64(size, MIN_BLOCK_SIZE);
    struct arena_block *block = aligned_alloc(ALIGNMENT, sizeof *block + capacity);
    if (block)
        block->capacity = capacity;
    return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    arena->failed |= size > SIZE_MAX / 4;
    if (arena->failed)
        return NULL;
    const size_t grain = size < KIB ? _Alignof(max_align_t) : ALIGNMENT;
    size = (size / grain + 1) * grain;
    struct arena_block *block = arena->used;
    size_t start = block ? (block->size + grain - 1) / grain * grain : 0;
    if (!block || start + size > block->capacity) {
        block = take_block(arena, size);
        arena->failed = !block;
        if (!block)
            return NULL;
        block->next = arena->used;
        arena->used = block;
        start = 0;
    }
    block->size = start + size;
    return block->bytes + start;
}

void *arena_zeros(struct arena *arena, size_t size)
{
    void *room = arena_allocate(arena, size);
    return room ? memset(room, 0, size) : NULL;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_allocate(arena, size);
    if (copy && size > 0)
        memcpy(copy, bytes, size);
    if (copy)
        copy[size] = '\0';
    return copy;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void arena_reset(struct arena *arena)
{
    free_blocks(arena->spare);
    arena->spare = NULL;
    /* This puts the blocks in the order in which they were first asked for. */
    for (size_t kept = 0; arena->used;) {
        struct arena_block *block = arena->used;
        arena->used = block->next;
        if (kept + block->capacity > MAX_KEPT) {
            free(block);
            continue;
        }
        kept += block->capacity;
        block->next = arena->spare;
        arena->spare = block;
    }
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->used);
    free_blocks(arena->spare);
    *arena = (struct arena){0};
}
