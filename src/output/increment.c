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

struct comparison {
    const struct staging *staging;
    const struct job *job;
    json_t *sources;
    struct buffer *outdated;
};

/* Handles an input whose name is taken in the target, by a file with the status `existing`. */
static bool skip_if_done(const struct comparison *comparison, struct input *input, const char *name,
                         const struct stat *existing, struct error *err)
{
    const char *mirror = comparison->staging->name;
    enum source_match match;
    if (!sources_match(comparison->sources, name, input, comparison->job, &match, err))
        return false;
    if (match == SOURCE_OTHER || match == SOURCE_FOREIGN)
        return fail(err,
                    "%s: %s has a %s already, which %s. Give each source a folder of its own in "
                    "OUT, or remove that file to have it written again",
                    input_title(input).text, mirror, name,
                    match == SOURCE_OTHER ? "was made from other data" : "shardvet did not write");
    /* The hash covers only some blocks, so a later modification time also counts as a change. */
    bool has_changed = !input->archive && !input->is_shards && is_newer(input->path, existing);
    const struct companion *companions = BUFFER_ITEMS(&input->companions, struct companion);
    const size_t count = BUFFER_COUNT(&input->companions, struct companion);
    for (size_t i = 0; !input->archive && i < count; i++)
        has_changed |= is_newer(companions[i].place.path, existing);
    const bool is_outdated = match == SOURCE_GROWN || (match == SOURCE_SAME && has_changed);
    for (size_t i = 0; is_outdated && i <= count; i++)
        strings_add(comparison->outdated, i < count ? companions[i].name : name);
    input->skipped = !is_outdated;
    input->seems_data = true;
    if (has_changed && !is_outdated)
        add_note(&input->notices,
                 "%s has changed since %s was written, and was skipped; remove that from %s "
                 "to have it done again.",
                 input->path, name, mirror);
    return true;
}

static bool compare_input(const struct comparison *comparison, const struct plan *plan,
                          struct input *input, struct error *err)
{
    if (input->bundle)
        return fail(err,
                    "%s: --skip-existing takes files one by one, and this is a folder of images",
                    input_title(input).text);
    char *name = plan_mirror_name(plan, input);
    char *path = name ? path_join(comparison->staging->target, name) : NULL;
    struct stat status;
    bool going = path || fail_memory(err);
    if (going && !input->skipped && lstat(path, &status) == 0) {
        /* A name clash is harmless for a file that is not data, such as a README. Unless the name
         * or the listing says that it is data, only its content can tell. */
        const bool is_known_data =
            input->expects_data || json_object_get(comparison->sources, name);
        going = is_known_data || input_open(input, comparison->job, err);
        input_close(input);
        if (going && (is_known_data || !input->skipped))
            going = skip_if_done(comparison, input, name, &status, err);
    }
    free(name);
    free(path);
    return going;
}

bool skip_existing(const struct plan *plan, const struct staging *staging, const struct job *job,
                   const struct input_list *inputs, struct buffer *outdated, struct error *err)
{
    if (plan->kind != TO_MIRROR)
        return fail(err, "--skip-existing needs a folder with a file for each input; end OUT with "
                         "a slash, and for convert give --to");
    const struct comparison comparison = {.staging = staging,
                                          .job = job,
                                          .sources = sources_read(staging->target, err),
                                          .outdated = outdated};
    bool going = comparison.sources != NULL;
    for (size_t i = 0; going && i < input_count(inputs); i++)
        going = compare_input(&comparison, plan, input_at(inputs, i), err);
    json_decref(comparison.sources);
    strings_sort(outdated);
    return going && (!outdated->failed || fail_memory(err));
}

/* The listing is extended before new files are moved in, so that it never lacks one of ours. */
static bool extend_listing(const struct staging *staging, const struct buffer *added)
{
    char *staged = path_join(staging->payload, LISTING_NAME);
    char *published = path_join(staging->target, LISTING_NAME);
    struct buffer listing = {0};
    const bool has_earlier =
        published && (read_file_head(published, MAX_LISTING, &listing) || errno == ENOENT);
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

static bool move_in(const struct staging *staging, const char *name, bool replaces)
{
    char *from = path_join(staging->payload, name);
    char *to = from ? create_parent_folders(staging->target, name) : NULL;
    const bool moved = to && (replaces ? rename(from, to) == 0 : rename_unless_taken(from, to));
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

static bool move_files_in(const struct staging *staging, const struct buffer *listing,
                          const struct buffer *outdated, bool replaces, struct error *err)
{
    for (size_t at = 0; at < listing->size; at += strlen((const char *)listing->data + at) + 1) {
        const char *name = (const char *)listing->data + at;
        if (*name != '/' && strings_contain(outdated, name) == replaces &&
            !move_in(staging, name, replaces))
            return fail_errno(err, "%s: cannot put %s in place", staging->name, name);
    }
    return true;
}

/* Outdated files are replaced before the listing is updated. Otherwise a run that was killed in
 * between would leave them listed as current. */
bool publish_increment(const struct staging *staging, const struct buffer *listing,
                       const struct buffer *outdated, struct error *err)
{
    return move_files_in(staging, listing, outdated, true, err) &&
           (listing->size == 0 || extend_listing(staging, listing) ||
            fail_errno(err, "%s: cannot write", staging->name)) &&
           move_files_in(staging, listing, outdated, false, err);
}
