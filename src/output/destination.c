#include "src/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

#include "formats/stream/walk.h"
#include "src/output/guard.h"
#include "src/output/increment.h"
#include "src/output/listing.h"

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

static bool may_take_place(const struct destination *destination, struct error *err)
{
    const char *name = destination->staging.name;
    const char *target = destination->staging.target;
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
    return destination->job->options->force || fail(err, "%s exists; --force replaces it", name);
}

bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err)
{
    *destination = (struct destination){.job = job};
    struct stat status;
    if (stat(job->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(err, "%s is a device or a pipe, where output cannot appear whole or not at all",
                    job->output);
    return plan_begin(&destination->plan, job, inputs, err) &&
           staging_locate(&destination->staging, job->output, err) &&
           guard_input_folders(&destination->staging, job, err) &&
           guard_inputs(&destination->staging, inputs, err) &&
           (!job->options->skips_existing ||
            skip_existing(&destination->plan, &destination->staging, inputs, err)) &&
           may_take_place(destination, err);
}

bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err)
{
    struct plan *plan = &destination->plan;
    const struct staging *staging = &destination->staging;
    if (!plan_complete(plan, destination->job, inputs, err))
        return false;
    file_sink_start(&destination->files, staging, plan->kind == TO_FILE);
    destination->shards =
        (struct shard_set){destination->job, staging, .expected_records = plan->expected_records};
    return plan->kind == TO_FILE || mkdir(staging->payload, 0777) == 0 ||
           fail_errno(err, "%s: cannot write", staging->name);
}

static bool end_writer(struct destination *destination, struct error *err)
{
    struct writer *writer = destination->writer;
    destination->writer = NULL;
    const bool finished = !writer || !writer->finish || writer->finish(writer, err);
    if (writer)
        writer->close(writer);
    return finished;
}

/* Bare records come compressed already. */
static bool turn_to_input(struct destination *destination, const struct input *input,
                          const char *name, struct error *err)
{
    struct outlet *outlet = &destination->files.outlet;
    destination->current = input;
    if (!end_writer(destination, err))
        return false;
    const struct format *target = plan_encoding(&destination->plan, input).target;
    destination->current_listing = destination->files.listing.size;
    if (!target->open_writer)
        return outlet->begin(outlet, name, false, err);
    destination->writer = target->open_writer(outlet);
    return destination->writer || fail_memory(err);
}

bool destination_write(struct destination *destination, const struct input *input,
                       const struct buffer *bytes, struct error *err)
{
    if (destination->plan.kind == TO_SHARDS)
        return shard_set_add(&destination->shards, input, bytes, err);
    struct outlet *outlet = &destination->files.outlet;
    const bool is_new =
        destination->plan.kind == TO_MIRROR ? input != destination->current : !destination->current;
    char *name = plan_mirror_name(&destination->plan, input);
    const bool written =
        (name || fail_memory(err)) && (!is_new || turn_to_input(destination, input, name, err)) &&
        (destination->writer
             ? destination->writer->add(destination->writer, input->reader, name, bytes, err)
             : outlet->write(outlet, bytes->data, bytes->size, err));
    free(name);
    return written;
}

bool destination_discard(struct destination *destination, const struct input *input,
                         struct error *err)
{
    if (input != destination->current)
        return true;
    if (destination->writer)
        destination->writer->close(destination->writer);
    destination->writer = NULL;
    return file_sink_retract(&destination->files, destination->current_listing, err);
}

bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct ledger *ledger, struct error *err)
{
    const bool is_shards = destination->plan.kind == TO_SHARDS;
    return (!is_shards || shard_set_finish(&destination->shards, inputs, ledger,
                                           &destination->files.listing, err)) &&
           end_writer(destination, err) && file_sink_finish(&destination->files, err) &&
           staging_sync(&destination->staging, err);
}

bool destination_publish(struct destination *destination, struct error *err)
{
    if (destination->job->options->skips_existing && access(destination->staging.target, F_OK) == 0)
        return publish_increment(&destination->staging, &destination->files.listing, err);
    /* Someone may have put files there during a long run. */
    return may_take_place(destination, err) &&
           staging_publish(&destination->staging, destination->job->options->force, err);
}

void destination_close(struct destination *destination)
{
    if (destination->writer)
        destination->writer->close(destination->writer);
    shard_set_close(&destination->shards);
    file_sink_close(&destination->files);
    plan_free(&destination->plan);
    staging_end(&destination->staging);
}
