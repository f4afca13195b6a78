/* A folder of images, with a folder for each class or a mask for each image; or one image. */
#ifndef FORMATS_ARRAYS_LAYOUTS_IMAGE_FOLDER_H
#define FORMATS_ARRAYS_LAYOUTS_IMAGE_FOLDER_H

#include "formats/reader.h"

extern const struct format images_format;

struct image_file {
    const struct entry *image;
    const struct entry *mask; /* Or NULL. */
    const char *class_name;   /* Or NULL. */
    size_t class_end;         /* In the image's name. */
    bool is_litter;
};

/* Something in a tree that is no record. */
struct oddity {
    const char *name;
    enum rule rule;
};

/* One split. All that it points to lies in its catalog's arena. */
struct image_folder {
    struct bundle base;
    const struct catalog *catalog;
    const char *root; /* Where the class folders are. */
    const struct image_file *image_files;
    size_t image_count;
    const char *const *classes; /* Sorted. */
    size_t class_count;
    const struct buffer *all_classes; /* Of all trees; NULL if a file names the classes. */
    const struct oddity *oddities;
    size_t oddity_count;
    bool has_masks, has_masks_apart;
};

/* Counts a class, and adds its name to a message's list, which shows only the first few. */
static inline void list_class(struct buffer *list, size_t *count, const char *name)
{
    const size_t most_named = 8;
    if (*count < most_named)
        buffer_printf(list, "%s\"%.100s\"", *count ? ", " : "", name);
    else if (*count == most_named)
        buffer_print(list, ", ...");
    ++*count;
}

/* gather.c: the format's `gather`. */
bool gather_image_folders(struct gathering *gathering);
/* writer.c */
struct table;
void pack_files(const struct table *table, const struct selection *selection, struct buffer *out);
struct writer *open_image_folder_writer(struct sink *sink);
void check_copied_image_folder(const struct bundle *bundle, const struct writer *writer,
                               const char *side, struct buffer *scoped_findings);

/* A table's `priv`. `image_folder` is NULL for an image by itself. */
struct image_folder_batch {
    const struct image_folder *image_folder;
    const struct image_file *image_files;
};

/* The first fields of the schema. */
enum {
    IMAGE_FIELD,
    ANSWER_FIELD,
};

#endif
