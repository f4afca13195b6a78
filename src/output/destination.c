#include "src/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/common/file_names.h"
#include "formats/io/walk.h"
#include "src/output/guard.h"
#include "src/output/increment.h"
#include "src/output/listing.h"
#include "src/output/partial_shards.h"

static bool is_empty_folder(const char *path)
{
    struct buffer names = {0};
    const bool empty = list_folder(path, &names) && strings_count(&names) == 0;
    strings_free(&names);
    return empty;
}

static bool is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static bool may_write_target(const struct destination *destination, const struct staging *staging,
                             bool replaces, struct error *err)
{
    const char *name = staging->name;
    const char *target = staging->target;
    struct stat status;
    if (lstat(target, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(err, "%s is a device, a pipe or a broken link, and cannot be replaced", name);
    if (S_ISDIR(status.st_mode) != (destination->plan.kind != TO_FILE))
        return fail(err, "%s is a %s, and the output is not; choose another name", name,
                    S_ISDIR(status.st_mode) ? "folder" : "file");
    if (is_mount_point(target))
        return fail(err,
                    "%s is a mount point, which cannot be renamed into place; name something "
                    "inside a mounted folder",
                    name);
    if (S_ISDIR(status.st_mode) &&
        (destination->job->options->skips_existing || is_empty_folder(target)))
        return true;
    if (S_ISDIR(status.st_mode) && !folder_is_all_ours(target, name, err))
        return false;
    return replaces || fail(err, "%s exists; --force replaces it", name);
}

/* games.hcpe.gz becomes games.train.hcpe.gz. */
static bool name_sides(struct destination *destination, struct error *err)
{
    const struct dataset_options *options = &destination->job->options->whole;
    const char *output = destination->job->output;
    const size_t stem = min_u64(file_name_stem(output), archive_name_stem(output));
    struct buffer name = {0};
    for (size_t i = 0; destination->plan.kind == TO_FILE && i < options->side_count; i++) {
        name.size = 0;
        buffer_printf(&name, "%.*s.%s%s", (int)stem, output, options->sides[i].name.text,
                      output + stem);
        strings_add(&destination->side_names, buffer_text(&name));
    }
    const bool has_memory = !name.failed && !destination->side_names.failed;
    buffer_free(&name);
    destination->staging_count = max_u64(strings_count(&destination->side_names), 1);
    return has_memory || fail_memory(err);
}

bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err)
{
    destination->job = job;
    struct stat status;
    if (stat(job->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(err, "%s is a device or a pipe, where output cannot appear whole or not at all",
                    job->output);
    bool going = plan_begin(&destination->plan, job, inputs, err) && name_sides(destination, err);
    const bool resumes = job->options->whole.resumes;
    if (going && resumes && destination->plan.kind != TO_SHARDS)
        return fail(err, "--resume continues a conversion to shards, and %s is not one",
                    job->output);
    if (going && resumes && !inputs_can_be_reread(inputs))
        return fail(err, "--resume cannot tell whether standard input or a pipe gives the same "
                         "data again; name files");
    for (size_t i = 0; going && i < destination->staging_count; i++) {
        struct staging *staging = &destination->stagings[i];
        going =
            staging_locate(staging,
                           destination->side_names.size ? strings_get(&destination->side_names, i)
                                                        : job->output,
                           err) &&
            guard_input_folders(staging, job, err) && guard_inputs(staging, inputs, err) &&
            (!job->options->skips_existing || skip_existing(&destination->plan, staging, job,
                                                            inputs, &destination->outdated, err)) &&
            may_write_target(destination, staging, job->options->force || resumes, err);
    }
    return going;
}

bool destination_begin(struct destination *destination, struct error *err)
{
    if (destination->job->options->whole.resumes)
        return partial_shards_gather(destination->stagings, err);
    bool going = true;
    for (size_t i = 0; going && i < destination->staging_count; i++)
        going = staging_begin(&destination->stagings[i], err);
    return going;
}

bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err)
{
    const struct job *job = destination->job;
    const struct dataset_options *options = &job->options->whole;
    struct plan *plan = &destination->plan;
    const struct staging *staging = destination->stagings;
    if (!plan_complete(plan, job, inputs, err) ||
        !file_set_open(&destination->files, job, plan, inputs, err))
        return false;
    file_sink_start(&destination->root, staging, false, "", job->tasks, 1);
    for (size_t i = 0; i < destination->files.side_count; i++)
        file_sink_start(&destination->files.sides[i].sink,
                        plan->kind == TO_FILE ? &staging[i] : staging, plan->kind == TO_FILE,
                        plan->kind == TO_MIRROR && options->side_count ? options->sides[i].name.text
                                                                       : "",
                        job->tasks, job->threads / (unsigned)destination->files.side_count);
    destination->shards = (struct shard_set){.job = job,
                                             .staging = staging,
                                             .expected_records = plan->expected_records,
                                             .shuffler.job = job};
    return plan->kind == TO_FILE || mkdir(staging->payload, 0777) == 0 ||
           fail_errno(err, "%s: cannot write", staging->name);
}

static bool write_segment(struct destination *destination, struct input *input,
                          struct segment segment, uint8_t *bytes, struct error *err)
{
    destination->side_records[segment.side] += segment.records;
    return destination->plan.kind == TO_SHARDS
               ? shard_set_add(&destination->shards, input, segment.side,
                               &(struct buffer){.data = bytes, .size = segment.size}, err)
               : file_set_add(&destination->files, input, segment, bytes, err);
}

bool destination_write(struct destination *destination, struct input *input,
                       const struct buffer *bytes, struct error *err)
{
    struct segment segment = {.size = bytes->size};
    if (!output_is_split_up(&destination->job->options->whole))
        return write_segment(destination, input, segment, bytes->data, err);
    for (size_t at = 0; at < bytes->size; at += sizeof segment + segment.size) {
        memcpy(&segment, bytes->data + at, sizeof segment);
        if (!write_segment(destination, input, segment, bytes->data + at + sizeof segment, err))
            return false;
    }
    return shuffler_end_batch(destination->plan.kind == TO_SHARDS ? &destination->shards.shuffler
                                                                  : &destination->files.shuffler,
                              err);
}

static bool sides_have_records(const struct destination *destination, struct error *err)
{
    const struct dataset_options *options = &destination->job->options->whole;
    for (size_t i = 0; i < options->side_count; i++) {
        if (destination->side_records[i] == 0)
            return fail(err,
                        "--split: no record falls to %s, as there are too few different games or "
                        "inputs; give it a larger share",
                        options->sides[i].name.text);
    }
    return true;
}

bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct run_result *result, struct error *err)
{
    struct buffer *listing = &destination->root.listing;
    const bool can_be_extended =
        plan_mirrors_inputs(&destination->plan) && !destination->job->options->whole.side_count;
    bool going = sides_have_records(destination, err) &&
                 (destination->plan.kind == TO_SHARDS
                      ? shard_set_finish(&destination->shards, inputs, result, listing, err)
                      : file_set_finish(&destination->files, listing, err)) &&
                 (!can_be_extended || listing->size == 0 ||
                  sources_record(&destination->plan, destination->job, inputs, listing, err)) &&
                 file_sink_finish(&destination->root, err);
    for (size_t i = 0; going && i < destination->staging_count; i++)
        going = staging_sync(&destination->stagings[i], err);
    return going;
}

bool destination_publish(struct destination *destination, struct error *err)
{
    const struct staging *stagings = destination->stagings;
    if (destination->job->options->skips_existing && access(stagings->target, F_OK) == 0)
        return publish_increment(stagings, &destination->root.listing, &destination->outdated, err);
    /* The earlier run may have been killed after it had published this same output. */
    const struct sv_options *options = destination->job->options;
    const bool replaces = options->force || (options->whole.resumes && repeats_target(stagings));
    /* Check again, because someone may have put files there during a long run. */
    bool going = true;
    for (size_t i = 0; going && i < destination->staging_count; i++)
        going = may_write_target(destination, &stagings[i], replaces, err);
    for (size_t i = 0; going && i < destination->staging_count; i++)
        going = staging_publish(&stagings[i], replaces, err);
    return going;
}

void destination_close(struct destination *destination)
{
    shard_set_close(&destination->shards);
    file_set_close(&destination->files);
    file_sink_close(&destination->root);
    shard_schema_free(&destination->plan.schema);
    for (size_t i = 0; i < destination->staging_count; i++)
        staging_end(&destination->stagings[i]);
    strings_free(&destination->side_names);
    strings_free(&destination->outdated);
}
