/* The formats `coco`, `yolo` and `voc`. A record is an image with its objects, and an input is a
 * set of them: usually one split. Each format finds its sets, reads the objects of one image, and
 * prints them. The formats share everything else. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_ANNOTATED_SET_H
#define FORMATS_ARRAYS_ANNOTATIONS_ANNOTATED_SET_H

#include "formats/arrays/family.h"

#define MAX_LABEL_FILE (64 * MIB) /* The limit for the annotation file of one image. */

enum {
    MAX_CLASSES = 100000,
    MAX_KEYPOINTS = 10000,
};

extern const struct format coco_format, yolo_format, voc_format;

struct annotated_image {
    const char *name;    /* Findings give this name. It is the image's, unless that is missing. */
    struct entry *image; /* Each of these three may be NULL. */
    struct entry *file;  /* The annotation file that is about this image alone. */
    struct entry *mask;
    size_t number;      /* Its place in the set's one annotation file, if there is such a file. */
    bool *is_line_kept; /* Tells `clean` whether to copy the line that lists this record, or is
                           NULL. */
    /* A fault that was found along with the set. There is none if the message is NULL. */
    const char *message;
    enum array_fault fault;
};

static inline uint64_t size_of_files(const struct annotated_image *image)
{
    return (image->image ? image->image->place.size : 0) +
           (image->file ? image->file->place.size : 0) +
           (image->mask ? image->mask->place.size : 0);
}

struct class_list {
    const char *const *names;
    const char *const *ids; /* As the file spells them, or NULL if they count from 0. */
    size_t count;           /* 0 if it is not known. It may be known without the names. */
};

/* All that a set points to is in its catalog's arena. It is the `priv` of each table. */
struct annotated_set {
    struct bundle base;
    /* The first holds the images. It differs from the one in which the set was found if the images
     * lie outside that. */
    const struct catalog *catalog, *own_catalog;
    const struct annotated_image *images;
    size_t count;
    size_t folder_size; /* The length of the folder with which all images' names start. */
    struct class_list classes;
    const char *task; /* Sets of the same task must have the same classes. */
    bool has_images, has_objects, has_masks;
    struct place
        source; /* The one file that has all annotations. Its size is 0 if there is none. */
    const struct buffer *notices;
    const void *priv;           /* Only the format's own code reads this. */
    struct annotated_set *next; /* Links all sets of the job. */
};

/* One record on its way from the reader to the writer. */
struct annotated_record {
    struct table *table;
    size_t index;
    const struct annotated_set *set;
    const struct annotated_image *image;
    struct object_list *list;
};

static inline struct annotated_record annotated_record_of(const struct table *table, size_t index)
{
    const struct annotated_set *set = table->priv;
    return (struct annotated_record){(struct table *)table, index, set,
                                     &set->images[table->first_record + index],
                                     table->objects ? &table->objects[index] : NULL};
}

#define record_fault(record, ...) object_fault((record)->table, (record)->index, __VA_ARGS__)
#define refuse_object(record, object, ...)                                                         \
    record_fault(record, object, FAULT_ANNOTATION_INVALID, __VA_ARGS__)
#define warn_of_object(record, object, ...)                                                        \
    record_fault(record, object, FAULT_ANNOTATION_FLAW, __VA_ARGS__)

struct finder;
struct set_writing;

/* Each of the formats has one of these as its `priv`. */
struct annotation_format {
    struct array_format base;
    void (*find_sets)(struct finder *finder);
    /* Fills in the record's list, whose `text` already holds the image's own annotation file.
     * `source` is the set's, or NULL. Returns false if the job cannot go on. */
    bool (*read_objects)(const struct annotated_record *record, const struct source *source,
                         struct error *err);
    /* The first serves `clean`, and the second serves conversions to this format. */
    const struct set_writing *copying, *converting;
    size_t least_image_side; /* Its trainers drop a smaller image. */
};

static inline const struct annotation_format *annotation_format_of(const struct format *format)
{
    return format->priv;
}

/* reader.c */
bool open_annotated_set(const struct opening *opening, struct reader **opened,
                        struct damage *damage, struct error *err);
/* Returns room for objects whose members are all unset. It gives the record a fault, and returns
 * NULL, if there are too many. */
struct object *make_objects(const struct annotated_record *record, size_t count);
/* Warns if a keypoint's visibility is not 0, 1 or 2. */
void check_visibility(const struct annotated_record *record, struct object *object);

/* finder.c */
bool gather_annotated_sets(struct gathering *gathering);

#endif
