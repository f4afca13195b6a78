/* Finds each image's mask by its name. */
#ifndef FORMATS_ARRAYS_LAYOUTS_MASKS_H
#define FORMATS_ARRAYS_LAYOUTS_MASKS_H

#include "formats/arrays/layouts/image_folder.h"
#include "formats/common/splits.h"

struct masks {
    const struct array_options *options;
    struct catalog *catalog;
    const char *folder; /* Within the catalog. */
    const char *suffix;
    struct split_name split;   /* That the folder's own path names. */
    json_t *by_path, *by_name; /* Indices of entries; -1 for a name that several have. */
    bool failed;
};

/* Indexes the masks, and marks those that lie among the images as taken. Close it either way. */
bool masks_open(struct masks *masks, const struct gathering *gathering);
void masks_close(struct masks *masks);

/* Whether --image-suffix admits the file. */
bool masks_admit_image(const struct masks *masks, const char *name);
/* Gives the leaves their masks. */
void masks_match(struct masks *masks, const char *split, struct image_file *image_files,
                 size_t count);
/* Appends the masks of a split, which may be NULL, that no image has claimed, as oddities. */
void masks_list_orphans(struct masks *masks, const char *split, struct buffer *oddities);

#endif
