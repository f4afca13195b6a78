#include "src/dataset/spill_buckets.h"

#include <fcntl.h>
#include <stdlib.h>

#define MIN_CHUNK ((size_t)512)
#define MAX_CHUNK (64 * KIB)

struct spill_buckets *spill_buckets_open(const char *folder, size_t memory)
{
    struct spill_buckets *buckets = calloc(1, sizeof *buckets);
    if (!buckets)
        return NULL;
    buckets->spool.folder = folder;
    buckets->memory = memory;
    buckets->chunk_size =
        (size_t)1 << highest_bit(max_u64(min_u64(memory / SPILL_BUCKETS, MAX_CHUNK), MIN_CHUNK));
    return buckets;
}

struct spill_buckets *spill_buckets_open_below(const struct spill_buckets *parent)
{
    return spill_buckets_open(parent->spool.folder, parent->memory / 2);
}

void spill_buckets_discard(struct spill_buckets *buckets, size_t index)
{
    struct bucket *bucket = &buckets->items[index];
    /* If the file system cannot punch holes, the space is freed when the file is closed. */
    for (size_t i = 0;
         buckets->chunk_size == MAX_CHUNK && i < BUFFER_COUNT(&bucket->chunk_starts, uint64_t); i++)
        fallocate(buckets->spool.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)BUFFER_ITEMS(&bucket->chunk_starts, uint64_t)[i],
                  (off_t)buckets->chunk_size);
    free(bucket->pending);
    buffer_free(&bucket->chunk_starts);
    *bucket = (struct bucket){0};
}

void spill_buckets_close(struct spill_buckets *buckets)
{
    if (!buckets)
        return;
    for (struct bucket *bucket = buckets->items; bucket < buckets->items + SPILL_BUCKETS;
         bucket++) {
        free(bucket->pending);
        buffer_free(&bucket->chunk_starts);
    }
    spool_close(&buckets->spool);
    free(buckets);
}

bool spill_buckets_add_slowly(struct spill_buckets *buckets, size_t index, const void *bytes,
                              size_t size, struct error *err)
{
    struct bucket *bucket = &buckets->items[index];
    bucket->pending = bucket->pending ? bucket->pending : malloc(buckets->chunk_size);
    if (!bucket->pending)
        return fail_memory(err);
    for (size_t done = 0, step; done < size; done += step) {
        const size_t held = bucket->size % buckets->chunk_size;
        step = min_u64(size - done, buckets->chunk_size - held);
        memcpy(bucket->pending + held, (const uint8_t *)bytes + done, step);
        bucket->size += step;
        if (held + step < buckets->chunk_size)
            continue;
        buffer_append(&bucket->chunk_starts, &buckets->spool.size, sizeof buckets->spool.size);
        if (bucket->chunk_starts.failed)
            return fail_memory(err);
        if (!spool_append(&buckets->spool, bucket->pending, buckets->chunk_size, err))
            return false;
    }
    return true;
}

bool spill_buckets_read(const struct spill_buckets *buckets, size_t index, uint64_t offset,
                        void *bytes, size_t size, struct error *err)
{
    const struct bucket *bucket = &buckets->items[index];
    for (size_t done = 0, step; done < size; done += step) {
        const uint64_t chunk = (offset + done) / buckets->chunk_size;
        const size_t within = (offset + done) % buckets->chunk_size;
        uint8_t *to = (uint8_t *)bytes + done;
        step = min_u64(size - done, buckets->chunk_size - within);
        if (chunk == BUFFER_COUNT(&bucket->chunk_starts, uint64_t))
            memcpy(to, bucket->pending + within, step);
        else if (!spool_read(&buckets->spool,
                             BUFFER_ITEMS(&bucket->chunk_starts, uint64_t)[chunk] + within, to,
                             step, err))
            return false;
    }
    return true;
}
