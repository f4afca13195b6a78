#include "formats/io/walk.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "base/files.h"

struct walk {
    walk_visitor *visit;
    void *context;
    void *folders_seen; /* Links can lead to a folder twice, or round in a circle. */
    struct error *err;
};

struct identity {
    dev_t device;
    ino_t inode;
    bool is_open; /* The walk is below it. */
};

bool list_folder(const char *path, struct buffer *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(names, entry->d_name);
    }
    int cause = names->failed ? ENOMEM : errno;
    closedir(folder);
    strings_sort(names);
    errno = cause;
    return cause == 0;
}

static int compare_identities(const void *left, const void *right)
{
    const struct identity *a = left;
    const struct identity *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct identity *remember_folder(struct walk *walk, const struct stat *status)
{
    struct identity *identity = malloc(sizeof *identity);
    if (identity)
        *identity = (struct identity){status->st_dev, status->st_ino, true};
    if (identity && tsearch(identity, &walk->folders_seen, compare_identities))
        return identity;
    free(identity);
    return NULL;
}

static bool walk_path(struct walk *walk, const char *path, const char *relative, int depth);

static bool walk_names(struct walk *walk, const struct walk_entry *folder,
                       const struct buffer *names, int depth)
{
    bool going = true;
    for (size_t i = 0; going && i < strings_count(names); i++) {
        char *path = path_join(folder->path, strings_get(names, i));
        char *relative = path_join(folder->relative, strings_get(names, i));
        going =
            path && relative ? walk_path(walk, path, relative, depth + 1) : fail_memory(walk->err);
        free(path);
        free(relative);
    }
    return going;
}

static bool walk_path(struct walk *walk, const char *path, const char *relative, int depth)
{
    struct walk_entry entry = {.path = path, .relative = relative};
    entry.error = stat(path, &entry.status) == 0 ? 0 : errno;
    entry.is_folder = !entry.error && S_ISDIR(entry.status.st_mode);
    struct identity *const *seen =
        entry.is_folder ? tfind(&(struct identity){entry.status.st_dev, entry.status.st_ino, false},
                                &walk->folders_seen, compare_identities)
                        : NULL;
    entry.is_seen = seen != NULL;
    entry.is_cycle = seen && (*seen)->is_open;
    enum walk_verdict verdict = walk->visit(walk->context, &entry);
    if (verdict != WALK_ON || !entry.is_folder || entry.is_seen)
        return verdict != WALK_STOP;

    if (depth > DEEPEST_FOLDER)
        return fail(walk->err, "%s: folders are nested more than %d deep", path, DEEPEST_FOLDER);
    struct identity *identity = remember_folder(walk, &entry.status);
    if (!identity)
        return fail_memory(walk->err);
    struct buffer names = {0};
    entry.error = list_folder(path, &names) ? 0 : errno;
    bool going = entry.error ? walk->visit(walk->context, &entry) != WALK_STOP
                             : walk_names(walk, &entry, &names, depth);
    strings_free(&names);
    identity->is_open = false;
    return going;
}

bool walk_folder(const char *root, walk_visitor *visit, void *context, struct error *err)
{
    struct walk walk = {visit, context, NULL, err};
    bool finished = walk_path(&walk, root, "", 0);
    tdestroy(walk.folders_seen, free);
    return finished;
}
