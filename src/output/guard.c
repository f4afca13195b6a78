#include "src/output/guard.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

const struct input *find_input_by_inode(const struct input_list *inputs, const struct stat *file)
{
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (input->device == file->st_dev && input->inode == file->st_ino)
            return input;
    }
    return NULL;
}

static bool refuse_input(const char *name, struct error *err)
{
    return fail(err, "%s is an input, and inputs are never modified", name);
}

bool guard_file(const char *name, const struct stat *file, const struct input_list *inputs,
                struct error *err)
{
    return !find_input_by_inode(inputs, file) || refuse_input(name, err);
}

static char *resolve_input(const char *path)
{
    return realpath(strcmp(path, STANDARD_INPUT) == 0 ? "/dev/stdin" : path, NULL);
}

static bool guard_read_path(const struct staging *staging, const char *path, bool is_read_whole,
                            struct error *err)
{
    char *read = path ? realpath(path, NULL) : NULL;
    const bool overlaps =
        read && (path_is_within(read, staging->target) || path_is_within(read, staging->folder) ||
                 (is_read_whole && path_is_within(staging->target, read)));
    free(read);
    return !overlaps ||
           fail(err, "%s overlaps %s, which is read; write it somewhere else", staging->name, path);
}

/* Protects the paths that options name. An output may still go inside the folder of --root. */
static bool guard_option_paths(const struct staging *staging, const struct sv_options *options,
                               struct error *err)
{
    const struct array_options *arrays = &options->arrays;
    const char *const paths[] = {arrays->class_names, arrays->labels_file, arrays->masks,
                                 arrays->root, options->ci.baseline};
    bool going = true;
    for (size_t i = 0; going && i < COUNT_OF(paths); i++)
        going = guard_read_path(staging, paths[i], paths[i] == arrays->masks, err);
    for (size_t i = 0; going && i < strings_count(&options->whole.against); i++)
        going = guard_read_path(staging, strings_get(&options->whole.against, i), true, err);
    for (size_t i = 0; going && i < strings_count(&options->ci.config_paths); i++)
        going = guard_read_path(staging, strings_get(&options->ci.config_paths, i), false, err);
    return going;
}

bool guard_named_paths(const struct staging *staging, const struct job *job, struct error *err)
{
    for (size_t i = 0; job->arguments && i < job->argument_count; i++) {
        const char *path = job->arguments[i];
        char *input = path ? resolve_input(path) : NULL;
        input = input || !path ? input : path_resolve(path); /* It need not exist. */
        const bool same = input && strcmp(staging->target, input) == 0;
        const bool is_staged = input && path_is_within(input, staging->folder);
        free(input);
        if (same || is_staged)
            return refuse_input(same ? staging->name : path, err);
    }
    return guard_option_paths(staging, job->options, err);
}

bool guard_input_folders(const struct staging *staging, const struct job *job, struct error *err)
{
    for (size_t i = 0; job->arguments && i < job->argument_count; i++) {
        char *input = job->arguments[i] ? resolve_input(job->arguments[i]) : NULL;
        const bool same = input && strcmp(staging->target, input) == 0;
        const bool inside = input && path_is_within(staging->target, input);
        free(input);
        if (same)
            return refuse_input(staging->name, err);
        if (inside)
            return fail(err, "%s lies inside the input %s; write it somewhere else", staging->name,
                        job->arguments[i]);
    }
    return guard_option_paths(staging, job->options, err);
}

bool guard_apart(const struct staging *inner, const struct staging *outer, struct error *err)
{
    if (!inner->target || !outer->target ||
        !(path_is_within(inner->target, outer->target) ||
          path_is_within(inner->target, outer->folder)))
        return true;
    return fail(err, "%s and %s overlap; each output needs a place of its own", inner->name,
                outer->name);
}

bool guard_inputs(const struct staging *staging, const struct input_list *inputs, struct error *err)
{
    struct stat status;
    const bool exists = stat(staging->target, &status) == 0;
    if (exists && !guard_file(staging->name, &status, inputs, err))
        return false;
    if (!(exists && S_ISDIR(status.st_mode)) && access(staging->folder, F_OK) != 0)
        return true;

    /* An annotation file may lead to a folder of images that is no input itself. */
    const size_t count = input_count(inputs);
    for (size_t i = 0; i < count + BUFFER_COUNT(&inputs->catalogs, struct catalog *); i++) {
        const char *path = i < count
                               ? input_at(inputs, i)->path
                               : BUFFER_ITEMS(&inputs->catalogs, struct catalog *)[i - count]->path;
        char *input = resolve_input(path);
        const bool in_target = input && path_is_within(input, staging->target);
        const bool in_staging = input && path_is_within(input, staging->folder);
        free(input);
        if (in_target || in_staging)
            return fail(err, "%s holds the input %s, and inputs are never modified",
                        in_target ? staging->name : staging->folder, display_path(path));
    }
    return true;
}
