#include "src/output/guard.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

const struct input *input_that_is(const struct input_list *inputs, const struct stat *file)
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
    return !input_that_is(inputs, file) || refuse_input(name, err);
}

static char *resolve_input(const char *path)
{
    return realpath(strcmp(path, STANDARD_INPUT) == 0 ? "/dev/stdin" : path, NULL);
}

/* What options name is read too, though an output may lie in the folder of --root. */
static bool guard_option_paths(const struct staging *staging, const struct array_options *options,
                               struct error *err)
{
    const char *const paths[] = {options->class_names, options->labels_file, options->masks,
                                 options->root};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        char *read = paths[i] ? realpath(paths[i], NULL) : NULL;
        const bool overlaps =
            read &&
            (path_is_within(read, staging->target) || path_is_within(read, staging->folder) ||
             (paths[i] == options->masks && path_is_within(staging->target, read)));
        free(read);
        if (overlaps)
            return fail(err, "%s overlaps %s, which is read; write it somewhere else",
                        staging->name, paths[i]);
    }
    return true;
}

bool guard_input_folders(const struct staging *staging, const struct job *job, struct error *err)
{
    for (size_t i = 0; i < job->argument_count; i++) {
        char *input = resolve_input(job->arguments[i]);
        const bool same = input && strcmp(staging->target, input) == 0;
        const bool inside = input && path_is_within(staging->target, input);
        free(input);
        if (same)
            return refuse_input(staging->name, err);
        if (inside)
            return fail(err, "%s lies inside the input %s; write it somewhere else", staging->name,
                        job->arguments[i]);
    }
    return guard_option_paths(staging, &job->options->arrays, err);
}

bool guard_inputs(const struct staging *staging, const struct input_list *inputs, struct error *err)
{
    struct stat status;
    const bool exists = stat(staging->target, &status) == 0;
    if (exists && !guard_file(staging->name, &status, inputs, err))
        return false;
    if (!(exists && S_ISDIR(status.st_mode)) && access(staging->folder, F_OK) != 0)
        return true;

    for (size_t i = 0; i < input_count(inputs); i++) {
        const char *path = input_at(inputs, i)->path;
        char *input = resolve_input(path);
        const bool in_target = input && path_is_within(input, staging->target);
        const bool in_staging = input && path_is_within(input, staging->folder);
        free(input);
        if (in_target || in_staging)
            return fail(err, "%s holds the input %s, and inputs are never modified",
                        in_target ? staging->name : staging->folder, path_for_people(path));
    }
    return true;
}
