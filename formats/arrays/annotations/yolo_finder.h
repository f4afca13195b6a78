/* What the two files that find YOLO sets share. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_YOLO_FINDER_H
#define FORMATS_ARRAYS_ANNOTATIONS_YOLO_FINDER_H

#include "formats/arrays/annotations/finder.h"
#include "formats/arrays/annotations/yolo.h"

struct yolo_finder {
    struct finder *finder;
    struct catalog *catalog; /* It holds the images, and may not hold the description. */
    const char *top;         /* The resolved path of that catalog and a slash, or NULL. */
    struct yolo_config config;
    const char *root; /* The folder of the catalog from which the description's paths start. */
    struct buffer replacements; /* What `clean` changes in the description. */
    struct buffer path;
    size_t sets;
};

static inline bool is_hidden(const char *relative)
{
    return *relative == '.' || strstr(relative, "/.");
}

/* yolo_layout.c: these add an image with its label file, and end a set of such images. */
/* `is_line_kept` is NULL for an image that belongs to its split by its folder. */
void yolo_add_image(struct yolo_finder *yolo, struct entry *entry, bool *is_line_kept);
void yolo_end_set(struct yolo_finder *yolo, const char *folder, const char *split, bool has_images);

/* yolo_paths.c */
void yolo_use_catalog(struct yolo_finder *yolo, struct catalog *catalog);
void yolo_read_class_file(struct yolo_finder *yolo, struct entry *entry);
void yolo_add_described_sets(struct yolo_finder *yolo);
/* Makes `clean` write a description that leads to the cleaned files. */
void yolo_set_config_parts(struct yolo_finder *yolo);

#endif
