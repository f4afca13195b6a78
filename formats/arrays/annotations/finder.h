/* Finds the annotated sets among the files of a folder or an archive. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_FINDER_H
#define FORMATS_ARRAYS_ANNOTATIONS_FINDER_H

#include "formats/arrays/annotations/annotated_set.h"
#include "formats/arrays/layouts/search.h"
#include "formats/io/file_types.h"

#define PROBED_BYTES (64 * KIB)

/* image_index.c finds the images of a catalog by their names. */
struct image_index {
    struct catalog *catalog;
    struct buffer items; /* They are listed on first use. */
    bool is_listed;
};

struct indexed_image {
    uint64_t key;
    struct entry *entry;
};

struct image_range {
    const struct indexed_image *at, *end;
};

/* Returns the images whose names, without folders and extensions, equal that of `stem` in any
 * letter case. They are in the catalog's order. */
struct image_range images_with_stem(struct image_index *index, struct span stem);
/* Returns the image whose path is `path` and an extension, or NULL. */
struct entry *image_at_stem(const struct catalog *catalog, const char *path);
bool is_image_entry(const struct entry *entry);
/* Returns the file `folder`/`name`, or NULL. */
struct entry *find_file_in(const struct catalog *catalog, struct span folder, const char *name);

struct finder {
    struct search search;
    struct image_index images;
    struct buffer *notices; /* These are about the whole dataset. */
    const struct format *format;
    struct annotated_set *first; /* The first set in this catalog. */

    /* These hold the set that is being made. */
    struct buffer set_images, set_notices;
};

/* These keep their results in the catalog's arena. They return "" and zeros without memory. */
const char *finder_text(struct finder *finder, const char *format, ...) PRINTF_LIKE(2);
struct class_list finder_classes(struct finder *finder, const struct buffer *names,
                                 const struct buffer *ids);
/* Gives a file's name for messages, with that of its catalog. */
const char *finder_title(struct finder *finder, const struct entry *entry);
/* Lists a folder on disk, whose files get `prefix` before their names in the output of `clean`.
 * Returns NULL if the job must stop. */
struct catalog *finder_list_folder(struct finder *finder, const char *path, const char *prefix);
/* Returns a path on disk from a path that is relative to the catalog, if it is a folder. */
const char *finder_folder_on_disk(struct finder *finder, const char *relative);

/* Adds a record to the set that is being made, and takes its files. */
void finder_add_image(struct finder *finder, struct annotated_image image);
/* Ends that set. The caller fills in the folder, the split, the classes and what it has. */
void finder_add_set(struct finder *finder, struct annotated_set set);

/* Adds a part of a file that `clean` copies. `is_kept` is NULL for a part that always stays. */
void add_file_part(struct buffer *parts, struct span text, const bool *is_kept);
/* Adds a list's line that stays only if its own record does, although another line may name the
 * same image. Returns the `is_line_kept` of that record. */
bool *add_record_line(struct finder *finder, struct buffer *parts, struct span line);
/* Makes `clean` write these parts, whose text must be in the catalog's arena, for the entry. */
void finder_set_parts(struct finder *finder, struct entry *entry, struct buffer *parts);
/* Reads a whole text file into the catalog's arena. It gives a finding, and returns an empty text,
 * if the file is larger than `limit` or is damaged. */
struct span finder_read(struct finder *finder, const struct entry *entry, size_t limit);
/* Returns the split that an entry's folders name, or else the catalog's own name. */
struct split_name split_of_entry(const struct finder *finder, const struct entry *entry);
/* Returns the deepest folder that holds both entries. */
const char *common_folder(struct finder *finder, const struct entry *first,
                          const struct entry *last);

/* comparisons.c compares a new set with the earlier ones, and adds it to them. */
void link_set(struct finder *finder, struct annotated_set *set);

extern const struct file_type description_file_type, ignored_file_type;

void find_coco_sets(struct finder *finder);
void find_yolo_sets(struct finder *finder);
void find_voc_sets(struct finder *finder);

#endif
