/* Implements divide_memory, which fits the windows and the batches into the memory budget. */
#include "src/loader/prefetch.h"

#include <math.h>

#include "base/text.h"
#include "src/options/dataset_settings.h"

/* Without a shuffle, a window needs only a block for each thread. Its bytes then stay in the CPU's
 * cache until they are packed. */
#define PLAIN_WINDOW_PER_THREAD (2 * MIB)
#define BYTES_PER_WAKE (2 * MIB)
#define MAX_DEFAULT_FOR_FEATURES (4 * GIB)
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

struct batch_costs {
    double batch;  /* The bytes for one batch, and for the buffers of the worker that packs it. */
    double worker; /* Those buffers alone. */
};

/* The costs are 0 if memory runs out. */
static struct batch_costs costs_of(const struct epoch_plan *plan, const struct packer *packer)
{
    struct tensor_batch plain = {0};
    struct tensor_batch features = {0};
    lay_out_average(plan->sources, plan->batch_size, &plain);
    if (packer->features)
        packer->features->lay_out(&plain, packer->variations, &features);
    const struct tensor_batch *given = packer->features ? &features : &plain;
    const size_t worker = (packer->features ? plain.size : 0) +
                          plan->batch_size * sizeof(struct pick) +
                          (packer->device == ON_HOST ? 0 : given->host_size);
    const bool has_memory = !plain.items.failed && !features.items.failed;
    buffer_free(&plain.items);
    buffer_free(&features.items);
    const double factor =
        has_memory * (epoch_plan_is_ragged(plan) ? 1 + 1.0 / RAGGED_SPARE_PART : 1);
    return (struct batch_costs){factor * (double)(given->size + worker), factor * (double)worker};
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
    const struct packer *packer = &prefetch->packer_template;
    const struct batch_costs costs = costs_of(plan, packer);
    const double batch = costs.batch;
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
    /* On the host, making features is most of the work, and each thread needs a batch for it. */
    const bool may_grow = memory == 0 && packer->features && packer->device == ON_HOST;
    const double room =
        may_grow ? fmax(half, fmin((prefetch->thread_count + 1) * batch, MAX_DEFAULT_FOR_FEATURES))
                 : half;
    prefetch->depth =
        (size_t)fmax(fmin(room / batch, 2 * fmax(prefetch->thread_count, per_wake)), LEAST_DEPTH);
    prefetch->batches_per_wake = (size_t)fmax(fmin(per_wake, (double)prefetch->depth / 2), 1);
    /* Each worker keeps its buffers, so threads beyond the depth must fit in what is left. */
    const double left = fmax(room - (double)prefetch->depth * batch, 0);
    if (packer->device != ON_HOST || packer->features)
        prefetch->thread_count =
            (unsigned)fmin(prefetch->thread_count, (double)prefetch->depth + left / costs.worker);
    return true;
}
