#include "src/dataset/spill_buckets.h"

#include <fcntl.h>
#include <stdlib.h>

#define SMALLEST_CHUNK ((size_t)512)
#define LARGEST_CHUNK (64 * KIB)

struct piles *piles_open(const char *folder, size_t memory)
{
    struct piles *piles = calloc(1, sizeof *piles);
    if (!piles)
        return NULL;
    piles->spool.folder = folder;
    piles->memory = memory;
    piles->chunk_size =
        (size_t)1 << highest_bit(max_u64(min_u64(memory / PILES, LARGEST_CHUNK), SMALLEST_CHUNK));
    return piles;
}

struct piles *piles_open_below(const struct piles *parent)
{
    return piles_open(parent->spool.folder, parent->memory / 2);
}

void piles_discard(struct piles *piles, size_t index)
{
    struct pile *pile = &piles->piles[index];
    /* A file system that cannot do this keeps the room until the end. */
    for (size_t i = 0;
         piles->chunk_size == LARGEST_CHUNK && i < BUFFER_COUNT(&pile->chunk_starts, uint64_t); i++)
        fallocate(piles->spool.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)BUFFER_ITEMS(&pile->chunk_starts, uint64_t)[i], (off_t)piles->chunk_size);
    free(pile->pending);
    buffer_free(&pile->chunk_starts);
    *pile = (struct pile){0};
}

void piles_close(struct piles *piles)
{
    if (!piles)
        return;
    for (struct pile *pile = piles->piles; pile < piles->piles + PILES; pile++) {
        free(pile->pending);
        buffer_free(&pile->chunk_starts);
    }
    spool_close(&piles->spool);
    free(piles);
}

bool piles_add_slowly(struct piles *piles, size_t index, const void *bytes, size_t size,
                      struct error *err)
{
    struct pile *pile = &piles->piles[index];
    pile->pending = pile->pending ? pile->pending : malloc(piles->chunk_size);
    if (!pile->pending)
        return fail_memory(err);
    for (size_t done = 0, step; done < size; done += step) {
        const size_t held = pile->size % piles->chunk_size;
        step = min_u64(size - done, piles->chunk_size - held);
        memcpy(pile->pending + held, (const uint8_t *)bytes + done, step);
        pile->size += step;
        if (held + step < piles->chunk_size)
            continue;
        buffer_append(&pile->chunk_starts, &piles->spool.size, sizeof piles->spool.size);
        if (pile->chunk_starts.failed)
            return fail_memory(err);
        if (!spool_append(&piles->spool, pile->pending, piles->chunk_size, err))
            return false;
    }
    return true;
}

bool piles_read(const struct piles *piles, size_t index, uint64_t offset, void *bytes, size_t size,
                struct error *err)
{
    const struct pile *pile = &piles->piles[index];
    for (size_t done = 0, step; done < size; done += step) {
        const uint64_t chunk = (offset + done) / piles->chunk_size;
        const size_t within = (offset + done) % piles->chunk_size;
        uint8_t *to = (uint8_t *)bytes + done;
        step = min_u64(size - done, piles->chunk_size - within);
        if (chunk == BUFFER_COUNT(&pile->chunk_starts, uint64_t))
            memcpy(to, pile->pending + within, step);
        else if (!spool_read(&piles->spool,
                             BUFFER_ITEMS(&pile->chunk_starts, uint64_t)[chunk] + within, to, step,
                             err))
            return false;
    }
    return true;
}
