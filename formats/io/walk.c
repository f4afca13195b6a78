#include "formats/io/walk.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "base/files.h"

struct walk {
    walk_visitor *visit;
    void *context;
    void *folders_seen; /* A search tree. Links can lead to a folder twice, or form a cycle. */
    struct error *err;
};

struct folder_id {
    dev_t device;
    ino_t inode;
    bool is_open; /* The walk is inside this folder. */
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

static int compare_ids(const void *left, const void *right)
{
    const struct folder_id *a = left;
    const struct folder_id *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct folder_id *remember_folder(struct walk *walk, const struct stat *status)
{
    struct folder_id *id = malloc(sizeof *id);
    if (id)
        *id = (struct folder_id){status->st_dev, status->st_ino, true};
    if (id && tsearch(id, &walk->folders_seen, compare_ids))
        return id;
    free(id);
    return NULL;
}

static bool walk_path(struct walk *walk, const char *path, const char *relative, int depth);

static bool walk_names(struct walk *walk, const struct walk_entry *folder,
                       const struct buffer *names, int depth)
{
    bool ok = true;
    for (size_t i = 0; ok && i < strings_count(names); i++) {
        char *path = path_join(folder->path, strings_get(names, i));
        char *relative = path_join(folder->relative, strings_get(names, i));
        ok = path && relative ? walk_path(walk, path, relative, depth + 1) : fail_memory(walk->err);
        free(path);
        free(relative);
    }
    return ok;
}

static bool walk_path(struct walk *walk, const char *path, const char *relative, int depth)
{
    struct walk_entry entry = {.path = path, .relative = relative};
    entry.error = stat(path, &entry.status) == 0 ? 0 : errno;
    entry.is_folder = !entry.error && S_ISDIR(entry.status.st_mode);
    struct folder_id *const *seen =
        entry.is_folder
            ? tfind(&(struct folder_id){entry.status.st_dev, entry.status.st_ino, false},
                    &walk->folders_seen, compare_ids)
            : NULL;
    entry.is_seen = seen != NULL;
    entry.is_cycle = seen && (*seen)->is_open;
    enum walk_verdict verdict = walk->visit(walk->context, &entry);
    if (verdict != WALK_CONTINUE || !entry.is_folder || entry.is_seen)
        return verdict != WALK_STOP;

    if (depth > MAX_FOLDER_DEPTH)
        return fail(walk->err, "%s: folders are nested more than %d deep", path, MAX_FOLDER_DEPTH);
    struct folder_id *id = remember_folder(walk, &entry.status);
    if (!id)
        return fail_memory(walk->err);
    struct buffer names = {0};
    entry.error = list_folder(path, &names) ? 0 : errno;
    bool ok = entry.error ? walk->visit(walk->context, &entry) != WALK_STOP
                          : walk_names(walk, &entry, &names, depth);
    strings_free(&names);
    id->is_open = false;
    return ok;
}

bool walk_folder(const char *root, walk_visitor *visit, void *context, struct error *err)
{
    struct walk walk = {.visit = visit, .context = context, .err = err};
    bool finished = walk_path(&walk, root, "", 0);
    tdestroy(walk.folders_seen, free);
    return finished;
}
