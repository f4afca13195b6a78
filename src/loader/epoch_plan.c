#include "src/loader/epoch_plan.h"

static void list_blocks(struct epoch_plan *plan)
{
    const struct shard_sources *sources = plan->sources;
    struct shard_block block = {0};
    plan->blocks.size = 0;
    for (block.source = sources->items; block.source < sources->items + sources->count;
         block.source++) {
        const struct manifest *manifest = &block.source->manifest;
        const uint64_t size = manifest->schema.block_records;
        for (block.shard = manifest->shards; block.shard < manifest->shards + manifest->shard_count;
             block.shard++) {
            for (block.first_record = 0; block.first_record < block.shard->records;
                 block.first_record += size) {
                block.count = (uint32_t)min_u64(size, block.shard->records - block.first_record);
                buffer_append(&plan->blocks, &block, sizeof block);
                block.number +=
                    plan->slice_records ? slices_in(block.count, plan->slice_records) : 0;
            }
        }
    }
}

/* Shuffles the blocks, and numbers their records from `start` on. */
static void arrange(const struct epoch_plan *plan, struct shard_block *blocks, size_t count,
                    uint64_t key, uint64_t start)
{
    for (size_t i = 1; plan->shuffles && i < count; i++) {
        struct shard_block *other = &blocks[swap_place(key, i)];
        const struct shard_block own = blocks[i];
        blocks[i] = *other;
        *other = own;
    }
    for (size_t i = 0; i < count; start += blocks[i++].count)
        blocks[i].start = start;
}

/* Replaces the blocks by the slices that the rank reads. It may share the first and the last of
 * them with other ranks, so those stay in place. */
static void cut_into_slices(struct epoch_plan *plan)
{
    const uint64_t end = plan->start + plan->records;
    const struct shard_block *last = epoch_plan_block_at(plan, end - 1);
    struct buffer list = {0};
    for (const struct shard_block *block = epoch_plan_block_at(plan, plan->start); block <= last;
         block++) {
        struct shard_block slice = *block;
        for (; slice.start < min_u64(block->start + block->count, end); slice.number++) {
            slice.count =
                (uint32_t)min_u64(plan->slice_records, block->start + block->count - slice.start);
            if (slice.start + slice.count > plan->start)
                buffer_append(&list, &slice, sizeof slice);
            slice.start += slice.count;
            slice.first_record += slice.count;
        }
    }
    buffer_free(&plan->blocks);
    plan->blocks = list;
    struct shard_block *slices = BUFFER_ITEMS(&list, struct shard_block);
    const size_t count = BUFFER_COUNT(&list, struct shard_block);
    if (count > 2)
        arrange(plan, slices + 1, count - 2, scramble(plan->epoch_key + plan->start),
                slices[1].start);
}

bool epoch_plan_set(struct epoch_plan *plan, uint64_t epoch)
{
    plan->epoch_key = random_draw(plan->seed, DRAW_EPOCH, epoch);
    list_blocks(plan);
    arrange(plan, BUFFER_ITEMS(&plan->blocks, struct shard_block),
            BUFFER_COUNT(&plan->blocks, struct shard_block), plan->epoch_key, 0);
    if (plan->slice_records && !plan->blocks.failed)
        cut_into_slices(plan);
    if (!plan->blocks.failed)
        return true;
    buffer_free(&plan->blocks);
    return false;
}

bool epoch_plan_is_ragged(const struct epoch_plan *plan)
{
    const struct shard_schema *schema = sources_schema(plan->sources);
    for (size_t i = 0; i < tensor_count(schema); i++) {
        if (tensor_at(schema, i)->kind == TENSOR_RAGGED)
            return true;
    }
    return false;
}

static int compare_with_block(const void *key, const void *item)
{
    const uint64_t place = *(const uint64_t *)key;
    const struct shard_block *block = item;
    return place < block->start ? -1 : place >= block->start + block->count;
}

const struct shard_block *epoch_plan_block_at(const struct epoch_plan *plan, uint64_t place)
{
    return bsearch(&place, plan->blocks.data, BUFFER_COUNT(&plan->blocks, struct shard_block),
                   sizeof(struct shard_block), compare_with_block);
}
