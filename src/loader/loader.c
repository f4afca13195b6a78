/* Implements the sv_loader functions of shardvet.h. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/shortage.h"
#include "base/text.h"
#include "src/job/gpu_threads.h"
#include "src/job/thread_pool.h"
#include "src/loader/prefetch.h"
#include "src/loader/slices.h"

enum {
    BATCHES_IN_USE = 2, /* A training loop still holds one batch when it gets the next. */
};

struct sv_loader {
    struct shard_sources sources;
    struct epoch_plan plan;
    struct prefetch prefetch;
    sv_progress *on_progress;
    void *progress_context;
    pid_t process;
    bool is_open;
    struct error error;
};

static bool init_plan(sv_loader *loader, uint64_t batch_size, const struct sv_options *options,
                      struct error *err)
{
    const uint64_t ranks = max_u64(options->loader.world_size, 1);
    const struct family *feature_family = options->loader.feature_family;
    const struct family *family = sources_schema(&loader->sources)->family;
    const char *folder = loader->sources.items[0].folder;
    const uint64_t records = loader->sources.records;
    if (batch_size == 0)
        return fail(err, "the batch size must be 1 or more");
    if (options->loader.rank >= ranks)
        return fail(err, "the rank must be below the world size, %" PRIu64, ranks);
    if (feature_family && feature_family != family)
        return fail(err, "%s holds %s, and %s's features are made from %s", folder, family->name,
                    feature_family->shards->features->name, feature_family->name);
    if (records < ranks)
        return fail(err, "%s has %s record%s, too few for %s ranks", folder, grouped(records).text,
                    plural(records), grouped(ranks).text);
    if (options->loader.drops_last && records / ranks < batch_size)
        return fail(err, "a rank gets %s record%s, so dropping the short batch would leave none",
                    grouped(records / ranks).text, plural(records / ranks));
    loader->plan = (struct epoch_plan){.sources = &loader->sources,
                                       .shuffles = options->whole.shuffles,
                                       .drops_last = options->loader.drops_last,
                                       .seed = options->whole.seed,
                                       .start = options->loader.rank * (records / ranks),
                                       .records = records / ranks,
                                       .batch_size = min_u64(batch_size, records / ranks)};
    return true;
}

static bool choose_features(const struct loader_options *options, struct packer *packer,
                            struct error *err)
{
    packer->features = options->feature_family ? options->feature_family->shards->features : NULL;
    packer->variations = (options->wants_policy_alone ? FEATURES_OF_POLICY_ALONE : 0) |
                         (options->wants_entering_kings ? FEATURES_OF_ENTERING_KINGS : 0);
    return packer->features || !packer->variations ||
           fail(err, "the option %s of features, and no features were asked for",
                options->wants_policy_alone ? "targets chooses among the targets"
                                            : "entering-king adds planes");
}

static bool open_loader(sv_loader *loader, const char *const *folders, size_t count,
                        uint64_t batch_size, const struct sv_options *options, struct error *err)
{
    struct error problem;
    if (sv_options_error(options))
        return fail(err, "%s", sv_options_error(options));
    if (!sources_open(&loader->sources, folders, count, err))
        return false;
    if (!init_plan(loader, batch_size, options, err))
        return false;
    struct prefetch *prefetch = &loader->prefetch;
    prefetch->plan = &loader->plan;
    prefetch->packer_template = (struct packer){
        .simd = options->simd_is_chosen ? options->simd : simd_best(), .device = ON_HOST};
    if (!choose_features(&options->loader, &prefetch->packer_template, err))
        return false;
    if (options->device == DEVICE_CUDA) {
        prefetch->packer_template.device = options->device_index;
        if (!gpu_start_on_new_thread(&prefetch->packer_template.device, &problem))
            return fail(err, "cannot use the GPU: %s", problem.message);
    }
    prefetch->thread_count =
        (unsigned)min_u64(options->threads ? options->threads : usable_cpus(), MAX_LOADER_THREADS);
    loader->on_progress = options->on_progress;
    loader->progress_context = options->progress_context;
    if (!divide_memory(options->whole.memory, &loader->plan, prefetch, err))
        return false;
    if (!slices_prepare(&loader->plan, memory_budget(&options->whole)))
        return fail_memory(err);
    prefetch->packer_template.pool =
        pool_open(prefetch->packer_template.device, epoch_plan_is_ragged(&loader->plan));
    return prefetch->packer_template.pool || fail_memory(err);
}

sv_loader *sv_loader_open(const char *folder, uint64_t batch_size, const sv_options *options)
{
    return sv_loader_open_all(&folder, 1, batch_size, options);
}

sv_loader *sv_loader_open_all(const char *const *folders, size_t count, uint64_t batch_size,
                              const sv_options *options)
{
    static const struct sv_options defaults;
    sv_loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return NULL;
    const unsigned start = shortage_count();
    loader->process = getpid();
    loader->is_open = open_loader(loader, folders, count, batch_size, options ? options : &defaults,
                                  &loader->error);
    loader->is_open &= !shortage_since(start, &loader->error);
    return loader;
}

const char *sv_loader_error(const sv_loader *loader)
{
    return !loader ? "out of memory" : loader->error.message[0] ? loader->error.message : NULL;
}

uint64_t sv_loader_batches(const sv_loader *loader)
{
    return loader && loader->is_open ? epoch_plan_batches(&loader->plan) : 0;
}

uint64_t sv_loader_order(const sv_loader *loader)
{
    if (!loader || !loader->is_open)
        return 0;
    const struct epoch_plan *plan = &loader->plan;
    const uint64_t facts[] = {plan->records, plan->batch_size,     plan->shuffles,
                              plan->seed,    plan->window_batches, plan->slice_records};
    const size_t without_shuffle = 3 * sizeof *facts;
    return digest_of(facts, plan->shuffles ? sizeof facts : without_shuffle, loader->sources.digest)
        .low;
}

static bool is_usable(sv_loader *loader)
{
    if (!loader || !loader->is_open)
        return false;
    loader->error.message[0] = '\0';
    return loader->process == getpid() ||
           fail(&loader->error,
                "a loader's threads do not survive a fork; open one in this process");
}

sv_status sv_loader_start(sv_loader *loader, uint64_t epoch)
{
    return sv_loader_start_at(loader, epoch, 0);
}

sv_status sv_loader_start_at(sv_loader *loader, uint64_t epoch, uint64_t batch)
{
    if (!is_usable(loader) ||
        !(batch <= sv_loader_batches(loader) || fail(&loader->error, "an epoch has only %s batches",
                                                     grouped(sv_loader_batches(loader)).text)))
        return SV_ERROR;
    prefetch_stop(&loader->prefetch);
    pool_trim(loader->prefetch.packer_template.pool, loader->prefetch.depth + BATCHES_IN_USE);
    const bool has_started =
        (epoch_plan_set(&loader->plan, epoch) || fail_memory(&loader->error)) &&
        prefetch_start(&loader->prefetch, batch, &loader->error);
    return has_started ? SV_PASS : SV_ERROR;
}

static bool wait_for_batch(sv_loader *loader, sv_batch **batch, struct error *err)
{
    if (loader->prefetch.started == 0)
        return fail(err, "no epoch has been started");
    enum prefetch_outcome outcome;
    for (double told = clock_seconds();
         (outcome = prefetch_next(&loader->prefetch, batch, err)) == PREFETCH_IS_LATE;) {
        if (!loader->on_progress || clock_seconds() - told < PROGRESS_SECONDS)
            continue;
        told = clock_seconds();
        if (loader->on_progress(loader->progress_context,
                                loader->prefetch.batches_given * loader->plan.batch_size, 0, 0))
            return fail(err, "interrupted");
    }
    return outcome == PREFETCH_GIVES;
}

sv_status sv_loader_next(sv_loader *loader, sv_batch **batch)
{
    *batch = NULL;
    return is_usable(loader) && wait_for_batch(loader, batch, &loader->error) ? SV_PASS : SV_ERROR;
}

void sv_loader_close(sv_loader *loader)
{
    if (!loader || loader->process != getpid())
        return;
    prefetch_free(&loader->prefetch);
    pool_close(loader->prefetch.packer_template.pool);
    buffer_free(&loader->plan.blocks);
    free((void *)loader->plan.slice_sums);
    sources_free(&loader->sources);
    free(loader);
}
