/* Views the flat list of a catalog as nested folders, and counts the images in each. */
#ifndef FORMATS_ARRAYS_LAYOUTS_FOLDERS_H
#define FORMATS_ARRAYS_LAYOUTS_FOLDERS_H

#include "formats/io/catalog.h"

/* A folder is a range of entries, because a sorted catalog keeps its contents together. */
struct folder {
    const char
        *path; /* Has `length` bytes with a final slash, and no terminator. The root has 0. */
    size_t length;
    size_t name_start; /* Where the folder's own name begins in `path`. */
    size_t first, end;
    size_t images;     /* Counts those at any depth, outside hidden folders. */
    size_t own_images; /* Counts those directly inside. */
    bool is_seen;      /* The folder is a link to one that is listed elsewhere. */
};

struct folder_view {
    const struct catalog *catalog;
    const bool *is_image; /* One for each entry. */
};

struct folder folder_root(const struct folder_view *view);
/* Appends the folders directly inside `folder`, even if an archive has no entries for them. */
void list_children(const struct folder_view *view, const struct folder *folder,
                   struct buffer *children);
/* Tells whether a folder is hidden, or is one that a system or a tool leaves behind. `name` ends at
 * a slash or at its terminator. */
bool is_system_name(const char *name);
/* Tells whether a file lies in such a folder, or is a ._ file of macOS. */
bool is_litter(const char *relative);

static inline size_t folder_count(const struct buffer *folders)
{
    return BUFFER_COUNT(folders, struct folder);
}

static inline struct folder *folder_at(const struct buffer *folders, size_t index)
{
    return &BUFFER_ITEMS(folders, struct folder)[index];
}

static inline size_t folder_name_length(const struct folder *folder)
{
    return folder->length ? folder->length - 1 - folder->name_start : 0;
}

#endif
