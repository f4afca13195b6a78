#include "src/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/shards/writer.h"
#include "formats/stream/walk.h"
#include "src/output/guard.h"
#include "src/output/listing.h"
#include "src/output/provenance.h"

#define WRITEBACK_SIZE (8 * MIB)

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
    if (S_ISDIR(status.st_mode) && is_empty_folder(target))
        return true;
    if (S_ISDIR(status.st_mode) && !folder_is_all_ours(target, name, err))
        return false;
    return destination->job->options->force || fail(err, "%s exists; --force replaces it", name);
}

bool destination_locate(struct destination *destination, const struct job *job,
                        const struct input_list *inputs, struct error *err)
{
    *destination = (struct destination){.job = job, .fd = -1};
    struct stat status;
    if (stat(job->output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(err, "%s is a device or a pipe, where output cannot appear whole or not at all",
                    job->output);
    return plan_begin(&destination->plan, job, inputs, err) &&
           staging_locate(&destination->staging, job->output, err) &&
           guard_input_folders(&destination->staging, job, err) &&
           guard_inputs(&destination->staging, inputs, err) && may_take_place(destination, err);
}

static bool blame_disk(const struct destination *destination, struct error *err)
{
    return fail_errno(err, "%s: cannot write", destination->staging.name);
}

static bool start_file(struct destination *destination, const char *path)
{
    destination->fd = create_file(path);
    return destination->fd >= 0;
}

static bool create_in_mirror(struct destination *destination, const char *relative)
{
    char *path = path_join(destination->staging.payload, relative);
    bool made = path && close_written(&destination->fd);
    char *slash = made ? strchr(path + strlen(path) - strlen(relative), '/') : NULL;
    for (; made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    made = made && start_file(destination, path);
    const int cause = errno;
    free(path);
    errno = cause;
    return made;
}

bool destination_start(struct destination *destination, const struct input_list *inputs,
                       struct error *err)
{
    struct plan *plan = &destination->plan;
    const char *payload = destination->staging.payload;
    if (!plan_complete(plan, destination->job, inputs, err))
        return false;
    if (!(plan->kind == TO_FILE ? start_file(destination, payload) : mkdir(payload, 0777) == 0))
        return blame_disk(destination, err);
    if (!plan->schema.family)
        return true;
    destination->shards =
        shard_writer_open(payload, &plan->schema, plan->records_per_shard, plan->expected_records);
    return destination->shards || fail_memory(err);
}

static bool turn_to_input(struct destination *destination, const struct input *input,
                          struct error *err)
{
    char *name = plan_mirror_name(&destination->plan, input);
    if (!name)
        return fail_memory(err);
    const bool created = create_in_mirror(destination, name) ||
                         fail_errno(err, "%s: cannot write %s", destination->staging.name, name);
    listing_add(&destination->listing, name);
    destination->mirrored = input;
    free(name);
    return created;
}

bool destination_write(struct destination *destination, const struct input *input,
                       const struct buffer *bytes, size_t count, struct error *err)
{
    if (count == 0)
        return true;
    if (destination->shards)
        return shard_writer_add(destination->shards, bytes->data, count) ||
               blame_disk(destination, err);
    if (destination->plan.kind == TO_MIRROR && input != destination->mirrored &&
        !turn_to_input(destination, input, err))
        return false;
    if (!write_all(destination->fd, bytes->data, bytes->size))
        return blame_disk(destination, err);
    destination->unflushed += bytes->size;
    if (destination->unflushed >= WRITEBACK_SIZE) {
        start_writeback(destination->fd);
        destination->unflushed = 0;
    }
    return true;
}

static bool finish_shards(struct destination *destination, const struct input_list *inputs,
                          const struct ledger *ledger, struct error *err)
{
    json_t *provenance = provenance_to_json(destination->job, inputs, ledger);
    if (!provenance)
        return fail_memory(err);
    const bool finished =
        shard_writer_finish(destination->shards, provenance) || blame_disk(destination, err);
    json_decref(provenance);
    return finished;
}

static bool finish_mirror(struct destination *destination, struct error *err)
{
    const struct buffer *listing = &destination->listing;
    if (listing->failed)
        return fail_memory(err);
    return (create_in_mirror(destination, LISTING_NAME) &&
            write_all(destination->fd, listing->data, listing->size)) ||
           blame_disk(destination, err);
}

bool destination_finish(struct destination *destination, const struct input_list *inputs,
                        const struct ledger *ledger, struct error *err)
{
    if (destination->plan.kind == TO_SHARDS && !finish_shards(destination, inputs, ledger, err))
        return false;
    if (destination->plan.kind == TO_MIRROR && !finish_mirror(destination, err))
        return false;
    return (close_written(&destination->fd) || blame_disk(destination, err)) &&
           staging_sync(&destination->staging, err);
}

bool destination_publish(struct destination *destination, struct error *err)
{
    /* Someone may have put files there during a long run. */
    return may_take_place(destination, err) &&
           staging_publish(&destination->staging, destination->job->options->force, err);
}

void destination_close(struct destination *destination)
{
    shard_writer_close(destination->shards);
    if (destination->fd >= 0)
        close(destination->fd);
    buffer_free(&destination->listing);
    staging_end(&destination->staging);
}
