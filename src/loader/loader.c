/* Implements the sv_loader functions of shardvet.h. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"
#include "base/text.h"
#include "formats/io/walk.h"
#include "src/job/gpu_threads.h"
#include "src/job/thread_pool.h"
#include "src/loader/prefetch.h"

enum {
    BATCHES_IN_USE = 2, /* A training loop still holds one batch when it gets the next. */
};

struct sv_loader {
    char *folder;
    struct manifest manifest;
    struct epoch_plan plan;
    struct prefetch prefetch;
    sv_progress *on_progress;
    void *progress_context;
    pid_t process;
    bool is_open;
    struct error error;
};

static bool explain_missing_manifest(const char *folder, const struct error *problem,
                                     struct error *err)
{
    struct buffer names = {0};
    if (!list_folder(folder, &names))
        return fail_errno(err, "%s", folder);
    char *split = NULL;
    for (size_t i = 0; !split && i < min_u64(strings_count(&names), MAX_SPLITS); i++) {
        split = path_join(folder, strings_get(&names, i));
        if (split && !is_shard_folder(split)) {
            free(split);
            split = NULL;
        }
    }
    if (split)
        error_set(err, "%s has a folder for each split; give one of them, such as %s", folder,
                  split);
    else
        error_set(err, "%s: " MANIFEST_NAME " %s; the loader takes what `shardvet convert` writes",
                  folder, problem->message);
    free(split);
    strings_free(&names);
    return false;
}

/* Also checks each shard's size, so that a bad shard fails now and not hours into an epoch. */
static bool count_records(const sv_loader *loader, uint64_t *records, struct error *err)
{
    for (size_t i = 0; i < loader->manifest.shard_count; i++) {
        const struct shard_entry *shard = &loader->manifest.shards[i];
        char *path = path_join(loader->folder, shard->name.text);
        struct stat status;
        const bool is_whole =
            (path || fail_memory(err)) &&
            (stat(path, &status) == 0 || fail_errno(err, "%s", path)) &&
            ((uint64_t)status.st_size == shard->bytes ||
             fail(err, "%s: it has %" PRIu64 " bytes, and the manifest says %" PRIu64, path,
                  (uint64_t)status.st_size, shard->bytes));
        free(path);
        if (!is_whole)
            return false;
        *records += shard->records;
    }
    return true;
}

static bool init_plan(sv_loader *loader, uint64_t batch_size, const struct sv_options *options,
                      struct error *err)
{
    const uint64_t ranks = max_u64(options->loader.world_size, 1);
    const struct family *feature_family = options->loader.feature_family;
    uint64_t records = 0;
    if (batch_size == 0)
        return fail(err, "the batch size must be 1 or more");
    if (options->loader.rank >= ranks)
        return fail(err, "the rank must be below the world size, %" PRIu64, ranks);
    if (feature_family && feature_family != loader->manifest.schema.family)
        return fail(err, "%s holds %s, and %s's features are made from %s", loader->folder,
                    loader->manifest.schema.family->name, feature_family->shards->features->name,
                    feature_family->name);
    if (!count_records(loader, &records, err))
        return false;
    if (records < ranks)
        return fail(err, "%s has %s record%s, too few for %s ranks", loader->folder,
                    grouped(records).text, plural(records), grouped(ranks).text);
    loader->plan = (struct epoch_plan){.manifest = &loader->manifest,
                                       .shuffles = options->whole.shuffles,
                                       .seed = options->whole.seed,
                                       .start = options->loader.rank * (records / ranks),
                                       .records = records / ranks,
                                       .batch_size = min_u64(batch_size, records / ranks)};
    return true;
}

static bool choose_features(const struct loader_options *options,
                            const struct feature_set **features, struct error *err)
{
    *features = options->feature_family ? options->feature_family->shards->features : NULL;
    if (!options->wants_policy_alone)
        return true;
    if (!*features)
        return fail(err, "the option targets chooses among the targets of features, and no "
                         "features were asked for");
    *features = (*features)->policy_alone;
    return true;
}

static bool open_loader(sv_loader *loader, const char *folder, uint64_t batch_size,
                        const struct sv_options *options, struct error *err)
{
    struct error problem;
    if (sv_options_error(options))
        return fail(err, "%s", sv_options_error(options));
    /* The program may change its working folder between epochs. */
    loader->folder = realpath(folder, NULL);
    if (!loader->folder)
        return fail_errno(err, "%s", folder);
    if (!manifest_read(loader->folder, &loader->manifest, &problem))
        return explain_missing_manifest(folder, &problem, err);
    if (!init_plan(loader, batch_size, options, err))
        return false;
    struct prefetch *prefetch = &loader->prefetch;
    prefetch->folder = loader->folder;
    prefetch->plan = &loader->plan;
    prefetch->packer_template = (struct packer){
        .simd = options->simd_is_chosen ? options->simd : simd_best(), .device = ON_HOST};
    if (!choose_features(&options->loader, &prefetch->packer_template.features, err))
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
    prefetch->packer_template.pool =
        pool_open(prefetch->packer_template.device, epoch_plan_is_ragged(&loader->plan));
    return prefetch->packer_template.pool || fail_memory(err);
}

sv_loader *sv_loader_open(const char *folder, uint64_t batch_size, const sv_options *options)
{
    static const struct sv_options defaults;
    sv_loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return NULL;
    const unsigned start = shortage_count();
    loader->process = getpid();
    loader->is_open = open_loader(loader, folder ? folder : "", batch_size,
                                  options ? options : &defaults, &loader->error);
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
    if (!is_usable(loader))
        return SV_ERROR;
    prefetch_stop(&loader->prefetch);
    pool_trim(loader->prefetch.packer_template.pool, loader->prefetch.depth + BATCHES_IN_USE);
    const bool has_started =
        (epoch_plan_set(&loader->plan, epoch) || fail_memory(&loader->error)) &&
        prefetch_start(&loader->prefetch, &loader->error);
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
    manifest_free(&loader->manifest);
    free(loader->folder);
    free(loader);
}
