#include "src/loader/epoch_plan.h"

bool epoch_plan_set(struct epoch_plan *plan, uint64_t epoch)
{
    const struct manifest *manifest = plan->manifest;
    const uint64_t size = manifest->schema.block_records;
    plan->epoch_key = random_draw(plan->seed, DRAW_EPOCH, epoch);
    plan->blocks.size = 0;
    for (size_t i = 0; i < manifest->shard_count; i++) {
        const struct shard_entry *shard = &manifest->shards[i];
        for (uint64_t first = 0; first < shard->records; first += size)
            buffer_append(&plan->blocks,
                          &(struct shard_block){.shard = shard,
                                                .first_record = first,
                                                .count = min_u64(size, shard->records - first)},
                          sizeof(struct shard_block));
    }
    if (plan->blocks.failed) {
        buffer_free(&plan->blocks);
        return false;
    }
    struct shard_block *blocks = BUFFER_ITEMS(&plan->blocks, struct shard_block);
    const size_t count = BUFFER_COUNT(&plan->blocks, struct shard_block);
    for (size_t i = 1; plan->shuffles && i < count; i++) {
        struct shard_block *other = &blocks[swap_place(plan->epoch_key, i)];
        const struct shard_block own = blocks[i];
        blocks[i] = *other;
        *other = own;
    }
    for (size_t i = 1; i < count; i++)
        blocks[i].start = blocks[i - 1].start + blocks[i - 1].count;
    return true;
}

bool epoch_plan_is_ragged(const struct epoch_plan *plan)
{
    const struct shard_schema *schema = &plan->manifest->schema;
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
