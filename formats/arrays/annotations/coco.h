/* A COCO file is read twice. The first reading lists where each image and annotation lies, and is
 * streamed. The workers then read the annotations of each image from those places. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_COCO_H
#define FORMATS_ARRAYS_ANNOTATIONS_COCO_H

#include "base/words.h"
#include "formats/arrays/annotations/annotated_set.h"
#include "formats/arrays/json/json_scan.h"

#define MAX_COCO_ELEMENT (256 * MIB) /* The limit for one image, annotation or other value. */
#define NO_ANNOTATION UINT32_MAX

/* Two ids have the same key if Python finds them equal. A whole number is its own key. */
int64_t key_of_id(struct span id);

/* An element of an array in the file, with the white space before it. */
struct coco_element {
    uint64_t offset;
    uint32_t size;
};

struct coco_image {
    struct coco_element element;
    double width, height; /* Each is 0 if it is absent, and NaN if it is no number. */
    uint32_t first_annotation, annotation_count;
    const char *file_name; /* Or NULL. */
    const char *id;        /* As the file spells it, or NULL. */
    bool is_id_repeated;
};

struct coco_annotation {
    uint64_t offset;
    uint32_t size : 31;
    bool is_id_repeated : 1; /* A later annotation has the same id. */
    uint32_t next;           /* The next annotation of the same image. */
};

struct coco_category {
    int64_t key;
    size_t rank;
    size_t keypoints;
};

struct coco_index {
    const struct coco_image *images;
    const struct coco_annotation *annotations;
    const struct coco_category *categories; /* Sorted by key. */
    size_t image_count, annotation_count, category_count;
    uint64_t start; /* Where the text starts, after any byte-order mark. */
    struct class_list classes;
    enum {
        COCO_OBJECTS,
        COCO_CAPTIONS,
        COCO_IMAGES_ALONE,
        /* The rest are not read. */
        COCO_WITHOUT_BOXES,
        COCO_PANOPTIC,
        COCO_RESULTS,
        NOT_COCO,
    } kind;
};

struct finder;

/* coco_index.c: keeps the index in the catalog's arena, and adds findings to the set that is being
 * made. The index has no images if the file is damaged. */
void read_coco_index(struct finder *finder, const char *name, const struct source *source,
                     struct coco_index *index);

/* coco_objects.c */
bool read_coco_objects(const struct annotated_record *record, const struct source *source,
                       struct error *err);
/* coco_masks.c: `numbers` is scratch space. */
void read_segmentation(const struct annotated_record *record, struct object *object,
                       struct span value, struct buffer *numbers);
/* Takes the rest of an array whose bracket has been taken, and appends its numbers to `numbers`.
 * Returns false if it holds anything but finite numbers. */
bool scan_numbers(struct json_scan *scan, struct buffer *numbers);

/* coco_writer.c */
extern const struct set_writing coco_copying, coco_converting;

#endif
