/* Writes the kept records of an annotated set. A worker makes a text of each record, and the writer
 * then gets the images and those texts in order. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_SET_WRITER_H
#define FORMATS_ARRAYS_ANNOTATIONS_SET_WRITER_H

#include "formats/arrays/annotations/annotated_set.h"
#include "formats/io/spool.h"
#include "formats/writer.h"

struct written_image {
    const struct annotated_image *image;
    struct span bytes, mask, text;
    /* A conversion gives the image this path below its split's folder. */
    struct span stem;
    const char *extension;
    double width, height;
};

struct set_writer {
    struct writer base;
    struct sink *sink;
    const struct set_writing *writing;
    const struct dataset *dataset;
    const struct annotated_set *set; /* It is NULL until the first batch has come. */
    uint64_t image_count;            /* Counts the images so far. */
    struct buffer path, text;
    /* The format may use these as it likes. */
    struct buffer kept_images, kept_objects;
    struct spool spools[2];
    uint64_t object_count;
};

struct set_writing {
    void (*print)(const struct annotated_record *record, struct buffer *text);
    bool (*add)(struct set_writer *writer, const struct written_image *image, struct error *err);
    bool (*finish)(struct set_writer *writer, struct error *err); /* May be NULL. */
};

/* set_writer.c */
void pack_annotated_images(const struct table *table, const struct selection *selection,
                           struct buffer *out);
struct writer *open_set_writer(struct sink *sink);

/* This is how `clean` copies the formats that have a file for each image. */
extern const struct set_writing file_copying;
/* Copies an image, and any mask, to the place that it has in the input. */
bool copy_pictures(struct set_writer *writer, const struct written_image *image, struct error *err);

/* Writes a whole file, whose name is the writer's `path`. */
bool write_at_path(struct set_writer *writer, struct span bytes, struct error *err);
/* Sets the writer's `path`. */
void set_path(struct set_writer *writer, const char *format, ...) PRINTF_LIKE(2);
/* Adds a number to the writer's `path` if an earlier file of the output has it as its stem. */
void make_path_unique(struct set_writer *writer);

/* The folder of a set's split in a conversion. */
static inline const char *split_folder(const struct annotated_set *set)
{
    return set->base.split ? set->base.split : "default";
}

/* These give the classes that a conversion writes. A class without a name gets its number. */
size_t written_class_count(const struct dataset *dataset, const struct annotated_set *set);
void print_class_name(struct buffer *out, const struct dataset *dataset,
                      const struct annotated_set *set, size_t number);

/* Appends a number with at most that many decimals, in any locale. */
void print_decimal(struct buffer *out, double number, int decimals);

#endif
