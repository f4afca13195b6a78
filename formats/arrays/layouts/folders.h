/* A catalog seen as folders that hold images. */
#ifndef FORMATS_ARRAYS_LAYOUTS_FOLDERS_H
#define FORMATS_ARRAYS_LAYOUTS_FOLDERS_H

#include "formats/io/catalog.h"

/* The entries below one folder, which lie side by side in a sorted catalog. */
struct folder {
    const char *path; /* Not terminated. With its final slash, unless it is the root. */
    size_t length;
    size_t name_start;
    size_t first, end;
    size_t images, own_images; /* At any depth outside hidden folders, and directly inside. */
    bool is_seen;              /* A link to a folder that is listed elsewhere. */
};

struct folder_view {
    const struct catalog *catalog;
    const bool *is_image; /* By entry. */
};

struct folder folder_root(const struct folder_view *view);
/* Appends the folders directly inside. An archive need not list them. */
void list_children(const struct folder_view *view, const struct folder *folder,
                   struct buffer *children);
/* Hidden, or one that a system or a tool leaves behind. `name` runs to a slash or its end. */
bool is_system_name(const char *name);
/* Whether a file lies in such a folder, or is macOS's ._ twin of another. */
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
