/* Finds each image's mask by its name. */
#ifndef FORMATS_ARRAYS_LAYOUTS_MASKS_H
#define FORMATS_ARRAYS_LAYOUTS_MASKS_H

#include "formats/arrays/layouts/image_folder.h"
#include "formats/common/splits.h"

struct masks {
    const struct array_options *options;
    struct catalog *catalog;
    const char *folder; /* The path of the masks within the catalog. */
    const char *suffix;
    struct split_name split; /* The split that the path of --masks names, if any. */
    json_t *by_path,
        *by_name; /* These map to entries' indices. A name that several masks have maps to -1. */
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
