#include "src/dataset/test_paths.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"

/* A link to a file is not followed, because a link from train/ into val/ is a leak. */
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

bool test_paths_find(struct test_paths *paths, const struct job *job)
{
    const struct buffer *against = &job->options->whole.against;
    for (size_t i = 0; i < strings_count(against); i++)
        add_located(&paths->of_test_set, strings_get(against, i));
    for (size_t i = 0; strings_count(against) > 0 && i < job->argument_count; i++)
        add_located(&paths->of_data, job->arguments[i]);
    strings_sort(&paths->of_data);
    strings_sort(&paths->of_test_set);
    return !paths->of_data.failed && !paths->of_test_set.failed;
}

/* Each parent folder is resolved separately, because any of them may be a link. */
enum file_owner test_paths_owner(const struct test_paths *paths, const char *file)
{
    char *path = strings_count(&paths->of_test_set) > 0 ? strdup(file) : NULL;
    enum file_owner owner = OWNER_UNKNOWN;
    for (char *end = path ? path + strlen(path) : NULL; end && owner == OWNER_UNKNOWN;
         end = strrchr(path, '/')) {
        *end = '\0';
        char *located = locate(*path ? path : "/");
        if (located && strings_contain(&paths->of_test_set, located))
            owner = OWNER_TEST_SET;
        else if (located && strings_contain(&paths->of_data, located))
            owner = OWNER_DATA;
        free(located);
    }
    free(path);
    return owner;
}

void test_paths_free(struct test_paths *paths)
{
    strings_free(&paths->of_data);
    strings_free(&paths->of_test_set);
}
