#include "src/dataset/test_paths.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"

/* A link to a file stays where it lies, as a link from train/ into val/ is a leak. */
static char *locate(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? realpath(path, NULL)
                                                               : path_resolve_folders(path);
}

static void add_located(struct buffer *list, const char *path)
{
    char *located = locate(path);
    if (located)
        strings_add(list, located);
    free(located);
}

/* Returns the length of the longest of the paths that holds `path`, or 0. */
static size_t nearest(const struct buffer *paths, const char *path)
{
    size_t length = 0;
    for (size_t i = 0; i < strings_count(paths); i++) {
        if (path_is_within(path, strings_get(paths, i)))
            length = max_u64(length, strlen(strings_get(paths, i)));
    }
    return length;
}

static bool any_lies_in(const struct buffer *inner, const struct buffer *outer)
{
    bool is_found = false;
    for (size_t i = 0; !is_found && i < strings_count(inner); i++)
        is_found = nearest(outer, strings_get(inner, i)) > 0;
    return is_found;
}

bool test_paths_find(struct test_paths *paths, const struct job *job)
{
    const struct buffer *against = &job->options->whole.against;
    for (size_t i = 0; i < strings_count(against); i++)
        add_located(&paths->of_test_set, strings_get(against, i));
    for (size_t i = 0; strings_count(against) > 0 && i < job->argument_count; i++)
        add_located(&paths->of_data, job->arguments[i]);
    const bool has_memory = !paths->of_data.failed && !paths->of_test_set.failed;
    if (!any_lies_in(&paths->of_data, &paths->of_test_set) &&
        !any_lies_in(&paths->of_test_set, &paths->of_data))
        test_paths_free(paths);
    return has_memory;
}

enum file_owner test_paths_owner(const struct test_paths *paths, const char *file)
{
    char *located = locate(file);
    const size_t to_data = located ? nearest(&paths->of_data, located) : 0;
    const size_t to_test_set = located ? nearest(&paths->of_test_set, located) : 0;
    free(located);
    return to_data > to_test_set ? OWNER_DATA : to_test_set ? OWNER_TEST_SET : OWNER_UNKNOWN;
}

void test_paths_free(struct test_paths *paths)
{
    strings_free(&paths->of_data);
    strings_free(&paths->of_test_set);
}
