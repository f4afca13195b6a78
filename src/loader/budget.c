/* Implements divide_memory, which fits the windows and the batches into the memory budget. */
#include "src/loader/prefetch.h"

#include <math.h>

#include "base/text.h"
#include "src/options/dataset_settings.h"

/* Without a shuffle, a window needs only a block for each thread. Its bytes then stay in the CPU's
 * cache until they are packed. */
#define PLAIN_WINDOW_PER_THREAD (2 * MIB)
#define BYTES_PER_WAKE (2 * MIB)
#define MAX_BATCH (1024 * GIB)

enum {
    LEAST_DEPTH = 2,
    /* A window may use only part of its first and last blocks, but holds them whole. */
    BORDER_BLOCKS = 2,
};

/* Lays out a batch of `count` records, assuming that ragged records have their average size. */
static void lay_out_average(const struct shard_sources *sources, uint64_t count,
                            struct tensor_batch *tensor_batch)
{
    tensor_batch_begin(tensor_batch, count);
    for (size_t i = 0; i < tensor_count(sources_schema(sources)); i++) {
        const struct tensor *tensor = tensor_at(sources_schema(sources), i);
        const double records = (double)sources->records;
        double rows = 0;
        for (size_t s = 0; s < sources->count; s++) {
            const struct manifest *manifest = &sources->items[s].manifest;
            for (size_t j = 0; j < manifest->shard_count; j++)
                rows += (double)shard_tensor_rows(&manifest->shards[j], tensor);
        }
        tensor_batch_add(tensor_batch, tensor,
                         tensor_rows(tensor, count, (uint64_t)(rows / records * (double)count)),
                         false);
    }
    tensor_batch->host_size = tensor_batch->size;
}

/* Returns the bytes needed for one batch and for the buffers of the worker that packs it. Returns 0
 * if memory runs out. */
static double cost_of_batch(const struct epoch_plan *plan, const struct packer *packer_template)
{
    struct tensor_batch plain = {0};
    struct tensor_batch feature_family = {0};
    lay_out_average(plan->sources, plan->batch_size, &plain);
    if (packer_template->features)
        packer_template->features->lay_out(&plain, &feature_family);
    const struct tensor_batch *given = packer_template->features ? &feature_family : &plain;
    const size_t cost = plain.size + feature_family.size + plan->batch_size * sizeof(struct pick) +
                        (packer_template->device == ON_HOST ? 0 : given->host_size);
    const bool has_memory = !plain.items.failed && !feature_family.items.failed;
    buffer_free(&plain.items);
    buffer_free(&feature_family.items);
    const size_t spare = epoch_plan_is_ragged(plan) ? cost / RAGGED_SPARE_PART : 0;
    return has_memory ? (double)(cost + spare) : 0;
}

bool divide_memory(uint64_t memory, struct epoch_plan *plan, struct prefetch *prefetch,
                   struct error *err)
{
    const double records = (double)plan->sources->records;
    double bytes = 0, block_records = 0;
    for (size_t i = 0; i < plan->sources->count; i++) {
        const struct manifest *manifest = &plan->sources->items[i].manifest;
        for (const struct shard_entry *shard = manifest->shards;
             shard < manifest->shards + manifest->shard_count; shard++) {
            bytes += (double)(shard->bytes - shard->header_size);
            block_records = fmax(block_records,
                                 (double)min_u64(shard->records, manifest->schema.block_records));
        }
    }
    const double record_cost = bytes / records + sizeof(struct pick);
    const double drawn = record_cost * (double)plan->batch_size;
    const double borders = BORDER_BLOCKS * block_records * record_cost;
    if (drawn > MAX_BATCH || plan->batch_size > INT32_MAX)
        return fail(err, "a batch may have 2^31 - 1 records and 1 TiB at most");
    const double batch = cost_of_batch(plan, &prefetch->packer_template);
    if (batch == 0)
        return fail_memory(err);
    const double least = 2 * fmax(OPEN_WINDOWS * (drawn + borders), LEAST_DEPTH * batch);
    if (memory > 0 && (double)memory < least)
        return fail(err, "batches of %s records need a memory of at least %.0fM",
                    grouped(plan->batch_size).text, ceil(least / MIB));

    const double half = (double)(memory ? memory : DEFAULT_MEMORY) / 2;
    const double window =
        fmin(half / OPEN_WINDOWS - borders,
             plan->shuffles ? half : (double)prefetch->thread_count * PLAIN_WINDOW_PER_THREAD);
    plan->window_batches = (uint64_t)fmax(fmin(window / drawn, records), 1);
    /* If all the rank's records fit in one window, use only one. */
    if (window >= record_cost * (double)plan->records)
        plan->window_batches = (plan->records - 1) / plan->batch_size + 1;
    const double per_wake = prefetch->packer_template.device == ON_HOST
                                ? fmin(BYTES_PER_WAKE / batch, MAX_BATCHES_AHEAD / 2.0)
                                : 1;
    prefetch->depth =
        (size_t)fmax(fmin(half / batch, 2 * fmax(prefetch->thread_count, per_wake)), LEAST_DEPTH);
    prefetch->batches_per_wake = (size_t)fmax(fmin(per_wake, (double)prefetch->depth / 2), 1);
    /* Each worker then keeps buffers as large as a batch, so the budget limits their number. */
    if (prefetch->packer_template.device != ON_HOST || prefetch->packer_template.features)
        prefetch->thread_count = (unsigned)min_u64(prefetch->thread_count, prefetch->depth);
    return true;
}
