#include "src/dataset/spill_buckets.h"

#include <stdlib.h>

#define MIN_CHUNK ((size_t)512)
#define MAX_CHUNK (64 * KIB)
#define MIN_PUNCHED_CHUNK (16 * KIB)
#define MIN_TASK_MEMORY (8 * MIB)

enum {
    MAX_TASKS = 24, /* Each task has a part, and more parts have chunks that are slow to read. */
};

size_t spill_task_count(const struct task_pool *pool, size_t memory)
{
    const size_t useful = min_u64(pool->threads + (pool->threads > 1), MAX_TASKS);
    return max_u64(min_u64(useful, memory / MIN_TASK_MEMORY), 1);
}

struct spill_buckets *spill_buckets_open(const char *folder, size_t memory, size_t part_count)
{
    struct spill_buckets *buckets =
        calloc(1, sizeof *buckets + part_count * sizeof *buckets->parts);
    if (!buckets)
        return NULL;
    buckets->memory = memory;
    buckets->part_count = part_count;
    const size_t share = memory / part_count / SPILL_BUCKETS;
    for (struct spill_part *part = buckets->parts; part < buckets->parts + part_count; part++) {
        part->spool.folder = folder;
        part->chunk_size = (size_t)1 << highest_bit(max_u64(min_u64(share, MAX_CHUNK), MIN_CHUNK));
    }
    return buckets;
}

static void free_bucket(struct bucket *bucket)
{
    free(bucket->pending);
    buffer_free(&bucket->chunk_starts);
    *bucket = (struct bucket){0};
}

void spill_buckets_discard(struct spill_buckets *buckets, size_t index)
{
    for (size_t p = 0; p < buckets->part_count; p++) {
        struct spill_part *part = &buckets->parts[p];
        const struct buffer *starts = &part->items[index].chunk_starts;
        for (size_t i = 0;
             part->chunk_size >= MIN_PUNCHED_CHUNK && i < BUFFER_COUNT(starts, uint64_t); i++)
            spool_release(&part->spool, BUFFER_ITEMS(starts, uint64_t)[i], part->chunk_size);
        free_bucket(&part->items[index]);
    }
}

void spill_buckets_close(struct spill_buckets *buckets)
{
    for (size_t p = 0; buckets && p < buckets->part_count; p++) {
        for (size_t i = 0; i < SPILL_BUCKETS; i++)
            free_bucket(&buckets->parts[p].items[i]);
        spool_close(&buckets->parts[p].spool);
    }
    free(buckets);
}

bool spill_part_add_slowly(struct spill_part *part, size_t index, const void *bytes, size_t size,
                           struct error *err)
{
    struct bucket *bucket = &part->items[index];
    bucket->pending = bucket->pending ? bucket->pending : malloc(part->chunk_size);
    if (!bucket->pending)
        return fail_memory(err);
    for (size_t done = 0, step; done < size; done += step) {
        const size_t held = bucket->size % part->chunk_size;
        step = min_u64(size - done, part->chunk_size - held);
        memcpy(bucket->pending + held, (const uint8_t *)bytes + done, step);
        bucket->size += step;
        if (held + step < part->chunk_size)
            continue;
        buffer_append(&bucket->chunk_starts, &part->spool.size, sizeof part->spool.size);
        if (bucket->chunk_starts.failed)
            return fail_memory(err);
        if (!spool_append(&part->spool, bucket->pending, part->chunk_size, err))
            return false;
    }
    return true;
}

uint64_t spill_buckets_size(const struct spill_buckets *buckets, size_t index)
{
    uint64_t size = 0;
    for (size_t p = 0; p < buckets->part_count; p++)
        size += buckets->parts[p].items[index].size;
    return size;
}

bool spill_part_read(const struct spill_part *part, size_t index, uint64_t offset, void *bytes,
                     size_t size, struct error *err)
{
    const struct bucket *bucket = &part->items[index];
    for (size_t done = 0, step; done < size; done += step) {
        const uint64_t chunk = (offset + done) / part->chunk_size;
        const size_t within = (offset + done) % part->chunk_size;
        uint8_t *to = (uint8_t *)bytes + done;
        step = min_u64(size - done, part->chunk_size - within);
        if (chunk == BUFFER_COUNT(&bucket->chunk_starts, uint64_t))
            memcpy(to, bucket->pending + within, step);
        else if (!spool_read(&part->spool,
                             BUFFER_ITEMS(&bucket->chunk_starts, uint64_t)[chunk] + within, to,
                             step, err))
            return false;
    }
    return true;
}

bool spill_buckets_read(const struct spill_buckets *buckets, size_t index, uint64_t offset,
                        void *bytes, size_t size, struct error *err)
{
    const struct spill_part *part = buckets->parts;
    for (size_t done = 0; done < size; part++) {
        const uint64_t held = part->items[index].size;
        const uint64_t skipped = min_u64(offset, held);
        const size_t step = min_u64(size - done, held - skipped);
        if (!spill_part_read(part, index, skipped, (uint8_t *)bytes + done, step, err))
            return false;
        offset -= skipped;
        done += step;
    }
    return true;
}
