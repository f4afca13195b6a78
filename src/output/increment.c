#include "src/output/increment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "src/output/listing.h"

static bool is_newer(const char *path, const struct stat *than)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mtim.tv_sec != than->st_mtim.tv_sec
                                            ? status.st_mtim.tv_sec > than->st_mtim.tv_sec
                                            : status.st_mtim.tv_nsec > than->st_mtim.tv_nsec);
}

bool skip_existing(const struct plan *plan, const struct staging *staging,
                   const struct input_list *inputs, struct error *err)
{
    if (plan->kind != TO_MIRROR)
        return fail(err, "--skip-existing needs a folder with a file for each input; end OUT with "
                         "a slash, and for convert give --to");
    for (size_t i = 0; i < input_count(inputs); i++) {
        struct input *input = input_at(inputs, i);
        if (input->bundle)
            return fail(
                err, "%s: --skip-existing takes files one by one, and this is a folder of images",
                input_title(input).text);
        char *name = plan_mirror_name(plan, input);
        char *path = name ? path_join(staging->target, name) : NULL;
        struct stat status;
        if (path && !input->skipped && lstat(path, &status) == 0) {
            input->skipped = input->seems_data = true;
            if (!input->archive && is_newer(input->path, &status))
                remark_note(
                    &input->remarks,
                    "%s has changed since %s was written, and was skipped; remove that from %s to "
                    "have it done again.",
                    input->path, name, staging->name);
        }
        free(name);
        free(path);
        if (!path)
            return fail_memory(err);
    }
    return true;
}

/* The listing comes first, so that it never lacks a file of ours. */
static bool extend_listing(const struct staging *staging, const struct buffer *added)
{
    char *staged = path_join(staging->payload, LISTING_NAME);
    char *published = path_join(staging->target, LISTING_NAME);
    struct buffer listing = {0};
    const bool has_earlier =
        published && (read_file_head(published, LARGEST_LISTING, &listing) || errno == ENOENT);
    buffer_append(&listing, added->data, added->size);
    int fd = staged && has_earlier && !listing.failed ? open(staged, O_WRONLY | O_TRUNC | O_CLOEXEC)
                                                      : -1;
    const bool extended = fd >= 0 && write_all(fd, listing.data, listing.size) && fsync(fd) == 0 &&
                          close_written(&fd) && rename(staged, published) == 0;
    const int cause = errno;
    if (fd >= 0)
        close(fd);
    buffer_free(&listing);
    free(staged);
    free(published);
    errno = cause;
    return extended;
}

static bool move_in(const struct staging *staging, const char *name)
{
    char *from = path_join(staging->payload, name);
    char *to = from ? make_way(staging->target, name) : NULL;
    const bool moved = to && rename_unless_taken(from, to);
    const int cause = errno;
    if (moved) {
        *strrchr(to, '/') = '\0';
        sync_path(to);
    }
    free(from);
    free(to);
    errno = cause;
    return moved;
}

bool publish_increment(const struct staging *staging, const struct buffer *listing,
                       struct error *err)
{
    if (listing->size > 0 && !extend_listing(staging, listing))
        return fail_errno(err, "%s: cannot write", staging->name);
    for (size_t at = 0; at < listing->size; at += strlen((const char *)listing->data + at) + 1) {
        if (!move_in(staging, (const char *)listing->data + at))
            return fail_errno(err, "%s: cannot put %s in place", staging->name,
                              (const char *)listing->data + at);
    }
    return true;
}
