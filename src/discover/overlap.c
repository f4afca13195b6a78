#include "src/discover/overlap.h"

#include <search.h>
#include <stdlib.h>

#include "base/files.h"
#include "formats/common/splits.h"

static int compare_routes(const void *left, const void *right)
{
    const struct route *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static bool resolve_alike(char *(*resolve)(const char *), const char *a, const char *b)
{
    char *one = resolve(a), *other = resolve(b);
    const bool are_equal = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return are_equal;
}

/* Hard links count as separate files. So do symbolic links from two splits to one file, and links
 * among images: those are copies, which --dedupe reports. */
static bool are_one_file(const struct route *a, const struct route *b)
{
    const bool may_be_copies =
        a->is_one_of_many || b->is_one_of_many ||
        strcmp(split_of_path(a->path).text, split_of_path(b->path).text) != 0;
    return resolve_alike(path_resolve, a->path, b->path) &&
           (!may_be_copies || resolve_alike(path_resolve_folders, a->path, b->path));
}

bool routes_add(struct routes *routes, struct route route, bool *is_repeat, size_t *superseded,
                struct error *err)
{
    struct route *added = arena_allocate(&routes->memory, sizeof route);
    route.path = arena_copy(&routes->memory, route.path, strlen(route.path));
    if (added)
        *added = route;
    struct route **found =
        added && route.path ? tsearch(added, &routes->tree, compare_routes) : NULL;
    if (!found)
        return fail_memory(err);
    struct route *earlier = *found;
    *is_repeat = false;
    if (earlier->argument == route.argument || !are_one_file(earlier, &route))
        return true;
    if (earlier->is_one_of_many && route.is_one_of_many)
        return fail(err,
                    "%s is reached by two arguments, as part of two folders of images; give only "
                    "one of them",
                    route.path);
    const bool is_better = route.is_one_of_many || (route.expects_data && !earlier->expects_data);
    *is_repeat = !is_better || earlier->input == NO_INPUT;
    if (!*is_repeat) {
        *superseded = earlier->input;
        *earlier = route;
    }
    return true;
}

/* The arena owns the routes, so tdestroy must not free them. */
static void free_nothing(void *route)
{
    (void)route;
}

void routes_free(struct routes *routes)
{
    tdestroy(routes->tree, free_nothing);
    arena_free(&routes->memory);
}
