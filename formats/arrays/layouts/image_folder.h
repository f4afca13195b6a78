/* The `images` format: a folder in which each image or .npy file is one record, with a subfolder
 * for each class, or with a mask for each record. It also reads a single image file. */
#ifndef FORMATS_ARRAYS_LAYOUTS_IMAGE_FOLDER_H
#define FORMATS_ARRAYS_LAYOUTS_IMAGE_FOLDER_H

#include "formats/arrays/schema/schema.h"
#include "formats/reader.h"

extern const struct format images_format;

struct image_file {
    const struct entry *image;
    const struct entry *mask; /* Or NULL. */
    const char *class_name;   /* Or NULL. */
    size_t class_end; /* The length of the class folder's path at the start of the image's name. */
    bool is_litter;   /* See is_litter(). */
};

/* A file or folder that is no record, but gets a finding. */
struct folder_finding {
    const char *name;
    enum rule rule;
};

/* What the .npy files of one field have in common. It is all zeros for image files. */
struct array_kind {
    bool is_array, has_shape;
    enum dtype dtype;
    struct shape shape;
};

/* Describes the images of one split. All that it points to is in its catalog's arena. It is the
 * `priv` of each table, except that a single image file has none. */
struct image_folder {
    struct bundle base;
    const struct catalog *catalog;
    const char *root; /* The folder that holds the class folders. */
    const struct image_file *image_files;
    size_t image_count;
    const char *const *classes; /* Sorted. */
    size_t class_count;
    /* The classes of all splits; NULL if --class-names gives them. */
    const struct buffer *all_classes;
    const struct folder_finding *findings;
    size_t finding_count;
    struct array_kind sample_kind, mask_kind;
    bool is_imagenet; /* Its validation images come without labels. */
    bool has_labels, has_masks;
    bool has_pairs;       /* Its two folders have images of the same names, as LR and HR do. */
    bool has_masks_apart; /* The masks are outside the folder or archive of the images. */
};

/* Counts a class, and adds its name to a message's list, which shows only the first few. */
static inline void list_class(struct buffer *list, size_t *count, const char *name)
{
    const size_t max_named = 8;
    if (*count < max_named)
        buffer_printf(list, "%s\"%.100s\"", *count ? ", " : "", name);
    else if (*count == max_named)
        buffer_print(list, ", ...");
    ++*count;
}

/* search.c: finds the image folders among a folder's files. */
bool gather_image_folders(struct gathering *gathering);
struct table;
/* reader.c: waits for the memory that image files take. It also takes some for their pixels at
 * once, or else workers that cannot decode yet would fill the budget with files. */
bool wait_for_files(struct table *table, uint64_t size);
/* Returns an entry's name as findings give it. */
const char *member_name(const struct catalog *catalog, const char *name, struct arena *arena);
/* writer.c */
void pack_files(const struct table *table, const struct selection *selection, struct buffer *out);
struct writer *open_image_folder_writer(struct sink *sink);
void check_copied_image_folder(const struct bundle *bundle, const struct writer *writer,
                               const char *side, struct buffer *notices);

/* The indices of the schema's fields. */
enum {
    IMAGE_FIELD,
    ANSWER_FIELD, /* The label or the mask, if there is one. */
};

#endif
