#include "src/engine/survey.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/registry.h"
#include "formats/shards/manifest.h"
#include "formats/stream/source.h"
#include "formats/stream/walk.h"
#include "src/output/listing.h"
#include "src/output/staging.h"

struct survey {
    struct job *job;
    struct input_list *list;
    size_t latest_shards; /* Its index plus one, or 0. */
    struct error *err;
};

static char *name_of_argument(const char *path)
{
    char *bare = path_without_final_slashes(path);
    if (bare &&
        (strcmp(path_last_part(bare), ".") == 0 || strcmp(path_last_part(bare), "..") == 0)) {
        free(bare);
        bare = path_resolve(path);
    }
    char *name = bare ? strdup(path_last_part(bare)) : NULL;
    free(bare);
    return name;
}

static struct input *add_input(struct survey *survey, const struct walk_entry *entry)
{
    struct input *input = buffer_extend(&survey->list->items, sizeof *input);
    if (input) {
        const bool in_folder = entry->relative[0] != '\0';
        const bool is_file = !entry->error && S_ISREG(entry->status.st_mode);
        *input = (struct input){
            .path = strdup(entry->path),
            .name = in_folder ? strdup(entry->relative) : name_of_argument(entry->path),
            .in_folder = in_folder,
            .is_pipe = !in_folder && !is_file && !entry->is_folder,
            .device = entry->status.st_dev,
            .inode = entry->status.st_ino,
            .size = is_file ? (uint64_t)entry->status.st_size : 0,
        };
        if (input->path && input->name)
            return input;
    }
    error_set(survey->err, "out of memory");
    return NULL;
}

static bool matches(const struct buffer *globs, const struct walk_entry *entry)
{
    const char *path = entry->path + (text_starts_with(entry->path, "./") ? 2 : 0);
    for (size_t i = 0; i < strings_count(globs); i++) {
        const char *glob = strings_get(globs, i);
        /* The path as reports print it must match too. */
        if (strchr(glob, '/') && fnmatch(glob, path, FNM_LEADING_DIR | FNM_PATHNAME) == 0)
            return true;
        for (const char *tail = entry->relative; tail; tail = strchr(tail, '/')) {
            tail += *tail == '/';
            if (fnmatch(glob, tail, FNM_LEADING_DIR) == 0)
                return true;
        }
    }
    return false;
}

static bool is_wanted(const struct sv_options *options, const struct walk_entry *entry)
{
    return !matches(&options->excludes, entry) &&
           (!strings_count(&options->includes) || matches(&options->includes, entry));
}

/* A glob may name a shard folder, or the shards in it. */
static bool shards_are_wanted(const struct sv_options *options, const struct walk_entry *folder)
{
    char *path = path_join(folder->path, shard_name(0).text);
    char *relative = path_join(folder->relative, shard_name(0).text);
    const bool wanted =
        !folder->relative[0] || !path || !relative ||
        is_wanted(options, &(struct walk_entry){.path = path, .relative = relative});
    free(path);
    free(relative);
    return wanted;
}

static bool add_unreadable(struct survey *survey, const struct walk_entry *entry)
{
    errno = entry->error;
    if (is_our_failure(errno) || !entry->relative[0])
        return fail_errno(survey->err, "%s: cannot read", entry->path);
    struct input *input = add_input(survey, entry);
    if (!input)
        return false;
    struct damage damage;
    if (entry->error)
        describe_read_failure(&damage, entry->error, 0);
    else
        damage_set(&damage, RULE_UNREADABLE, 0, "this is a pipe or a device, not a file");
    /* Nobody can tell how much a closed folder hides. */
    damage.fails_dataset = entry->is_folder;
    input->expects_data = input->seems_data = true;
    return input_set_damage(input, &damage, survey->err);
}

static bool is_never_data(const struct walk_entry *folder)
{
    static const char *const names[] = {".git", ".hg", ".svn", ".dvc", "lost+found"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(path_last_part(folder->relative), names[i]) == 0)
            return true;
    }
    return is_staging_folder(folder->path);
}

static enum walk_verdict visit_folder(struct survey *survey, const struct walk_entry *entry)
{
    const struct sv_options *options = survey->job->options;
    if (entry->relative[0] && (is_never_data(entry) || matches(&options->excludes, entry)))
        return WALK_PAST;
    if (entry->error)
        return add_unreadable(survey, entry) ? WALK_PAST : WALK_STOP;
    if (!is_shard_folder(entry->path) || !shards_are_wanted(options, entry))
        return WALK_ON;
    struct input *input = add_input(survey, entry);
    if (!input)
        return WALK_STOP;
    input->is_shards = input->expects_data = input->seems_data = true;
    survey->latest_shards = input_count(survey->list);
    return WALK_ON;
}

/* Returns the shard folder that reads this file itself, or NULL. */
static struct input *owning_shards(const struct survey *survey, const char *path)
{
    const char *name = path_last_part(path);
    if (strcmp(name, MANIFEST_NAME) != 0 && !text_ends_with(name, SHARD_EXTENSION))
        return NULL;
    for (size_t i = survey->latest_shards; i-- > 0;) {
        struct input *input = input_at(survey->list, i);
        const size_t length = strlen(input->path);
        if (input->is_shards && text_starts_with(path, input->path) &&
            path + length + (path[length] == '/') == name)
            return input;
    }
    return NULL;
}

static bool visit_file(struct survey *survey, const struct walk_entry *entry)
{
    const struct sv_options *options = survey->job->options;
    const char *name = path_last_part(entry->relative);
    struct input *shards = owning_shards(survey, entry->path);
    if (shards)
        shards->size += (uint64_t)entry->status.st_size;
    if (shards || strcmp(name, LISTING_NAME) == 0)
        return true;

    /* macOS leaves ._NAME beside each file that it copies to a foreign disk. */
    if (!is_wanted(options, entry) || text_starts_with(name, "._")) {
        survey->list->left_out++;
        return true;
    }
    const bool named_as_data =
        file_name_suggests_data(name) || (options->format && strings_count(&options->includes)) ||
        (text_ends_with(name, SHARD_EXTENSION) && file_names_generator(entry->path));
    const bool readable = !entry->error && S_ISREG(entry->status.st_mode);
    if (!readable && !named_as_data) {
        survey->list->left_out++;
        return true;
    }
    if (!readable)
        return add_unreadable(survey, entry);
    struct input *input = add_input(survey, entry);
    if (input)
        input->expects_data = input->seems_data = named_as_data;
    return input != NULL;
}

static enum walk_verdict visit(void *context, const struct walk_entry *entry)
{
    struct survey *survey = context;
    if (!job_report_progress(survey->job, false)) {
        *survey->err = survey->job->error;
        return WALK_STOP;
    }
    if (entry->is_folder)
        return visit_folder(survey, entry);
    return visit_file(survey, entry) ? WALK_ON : WALK_STOP;
}

static bool survey_argument(struct survey *survey, const char *path)
{
    struct walk_entry entry = {.path = path, .relative = ""};
    const bool is_stdin = strcmp(path, STANDARD_INPUT) == 0;
    if ((is_stdin ? fstat(STDIN_FILENO, &entry.status) : stat(path, &entry.status)) != 0)
        return fail_errno(survey->err, "%s", *path ? path_for_people(path) : "an empty path");
    if (S_ISDIR(entry.status.st_mode) && !is_stdin)
        return walk_folder(path, visit, survey, survey->err);

    struct input *input = add_input(survey, &entry);
    if (!input)
        return false;
    input->expects_data = true;
    input->seems_data = format_of_file_name(path) || survey->job->options->format;
    return true;
}

bool survey_inputs(struct job *job, struct input_list *list, struct error *err)
{
    struct survey survey = {job, list, 0, err};
    size_t stdin_uses = 0;
    for (size_t i = 0; i < job->argument_count; i++) {
        stdin_uses += strcmp(job->arguments[i], STANDARD_INPUT) == 0;
        if (stdin_uses > 1)
            return fail(err, "standard input can be read only once");
        if (!survey_argument(&survey, job->arguments[i]))
            return false;
    }

    uint64_t total = 0;
    bool any_pipe = false;
    for (size_t i = 0; i < input_count(list); i++) {
        total += input_at(list, i)->size;
        any_pipe |= input_at(list, i)->is_pipe;
    }
    job->total_bytes = any_pipe ? 0 : total;
    return true;
}
