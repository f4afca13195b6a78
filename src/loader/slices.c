#include "src/loader/slices.h"

#include "formats/shards/reader.h"

#define MIN_SLICE_SIZE (8 * KIB)

enum {
    /* With so many slices in a window for each class of a batch, a batch has about 94% as many
     * classes as after a true shuffle. */
    SLICES_PER_CLASS = 8,
    BUDGET_PER_SLICE = 512, /* The plan needs about a tenth of this for each slice. */
};

bool slices_prepare(struct epoch_plan *plan, uint64_t memory)
{
    const struct shard_sources *sources = plan->sources;
    const uint64_t classes = min_u64(sources_sorted_classes(sources), plan->batch_size);
    const uint64_t window = plan->window_batches * plan->batch_size;
    if (!plan->shuffles || classes < 2 || window >= plan->records)
        return true;
    const uint64_t fewest =
        max_u64(MIN_SLICE_SIZE / max_u64(sources_schema(sources)->record_bytes, 1),
                sources->records / min_u64(memory / BUDGET_PER_SLICE, INT32_MAX) + 1);
    const uint64_t records = max_u64(window / (SLICES_PER_CLASS * classes), fewest);
    uint64_t blocks = 0, slices = 0;
    for (size_t i = 0; i < sources->count; i++) {
        const struct manifest *manifest = &sources->items[i].manifest;
        const uint64_t block = manifest->schema.block_records;
        for (size_t j = 0; j < manifest->shard_count; j++) {
            const uint64_t rest = manifest->shards[j].records % block;
            const uint64_t whole = manifest->shards[j].records / block;
            blocks += whole + (rest > 0);
            slices += whole * slices_in(block, records) + slices_in(rest, records);
        }
    }
    if (slices == blocks || slices > UINT32_MAX)
        return true;
    plan->slice_records = records;
    plan->slice_sums = calloc(slices, sizeof *plan->slice_sums);
    return plan->slice_sums != NULL;
}

/* Returns the checksum of some of the rows that have been read. It is never 0. */
static uint64_t sum_of_rows(const struct shard_schema *schema, const struct buffer *columns,
                            const size_t *starts, size_t first_row, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        uint64_t first = first_row, end = first + count + (tensor->kind == TENSOR_OFFSETS);
        if (tensor->kind == TENSOR_RAGGED) {
            const uint8_t *offsets = columns->data + starts[tensor->offsets];
            first = load_le64(offsets + first * sizeof first) - load_le64(offsets);
            end = load_le64(offsets + end * sizeof end) - load_le64(offsets);
        }
        sum = scramble(sum) ^ XXH3_64bits(columns->data + starts[i] + first * tensor->size,
                                          (end - first) * tensor->size);
    }
    return sum ? sum : 1;
}

/* Two threads may do this for one block at once, and then store the same checksums. */
static bool learn_sums(const struct epoch_plan *plan, const struct shard_block *slice,
                       struct buffer *scratch, size_t *starts, struct error *err)
{
    const struct manifest *manifest = &slice->source->manifest;
    const uint64_t within = slice->first_record % manifest->schema.block_records;
    const uint64_t first = slice->first_record - within;
    const size_t count = min_u64(manifest->schema.block_records, slice->shard->records - first);
    if (!shard_read_block(slice->source->folder, manifest, slice->shard, first, scratch, starts,
                          err))
        return false;
    _Atomic uint64_t *sum = &plan->slice_sums[slice->number - within / plan->slice_records];
    for (size_t row = 0; row < count; row += plan->slice_records)
        *sum++ = sum_of_rows(&manifest->schema, scratch, starts, row,
                             min_u64(plan->slice_records, count - row));
    return true;
}

bool slice_read(const struct epoch_plan *plan, const struct shard_block *slice,
                struct buffer *scratch, struct buffer *columns, size_t *starts, struct error *err)
{
    const struct manifest *manifest = &slice->source->manifest;
    const _Atomic uint64_t *sum = &plan->slice_sums[slice->number];
    return (*sum || learn_sums(plan, slice, scratch, starts, err)) &&
           shard_read_unverified(slice->source->folder, manifest, slice->shard, slice->first_record,
                                 slice->count, columns, starts, err) &&
           (sum_of_rows(&manifest->schema, columns, starts, 0, slice->count) == *sum ||
            fail(err, "the records have changed since they passed their checksum"));
}
