/* What gather.c uses: folders.c views the flat list of a catalog as nested folders and counts the
 * images in each, and masks.c finds each image's mask by its name. */
#ifndef FORMATS_ARRAYS_LAYOUTS_GATHER_H
#define FORMATS_ARRAYS_LAYOUTS_GATHER_H

#include "formats/arrays/classes.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/io/catalog.h"

/* A folder is a range of entries, because a sorted catalog keeps its contents together. */
struct folder {
    /* Has `length` bytes with a final slash, and no terminator. The root has 0. */
    const char *path;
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

struct masks {
    const struct array_options *options;
    struct catalog *catalog;
    const char *folder; /* The path of the masks within the catalog. */
    const char *suffix;
    struct split_name split; /* The split that the path of --masks names, if any. */
    /* These map to entries' indices. A name that several masks have maps to -1. */
    json_t *by_path, *by_name;
    bool failed;
};

/* Indexes the masks, and marks those that lie among the images as taken. Call masks_close() even if
 * this fails. */
bool masks_open(struct masks *masks, const struct gathering *gathering);
void masks_close(struct masks *masks);

/* Tells whether the name has the suffix that --image-suffix asks for. */
bool masks_admit_image(const struct masks *masks, const char *name);
/* Gives each image file its mask, if it has one. */
void masks_match(struct masks *masks, const char *split, struct image_file *image_files,
                 size_t count);
/* Appends a folder_finding for each mask of `split` that has no image. `split` may be NULL. */
void masks_list_unmatched(struct masks *masks, const char *split, struct buffer *findings);

#endif
