/* Collects what the first reading of a COCO file meets, and then links the parts by their ids. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_COCO_LISTING_H
#define FORMATS_ARRAYS_ANNOTATIONS_COCO_LISTING_H

#include "formats/arrays/annotations/coco.h"
#include "formats/arrays/annotations/finder.h"

enum coco_key {
    KEY_ID,
    KEY_IMAGE_ID,
    KEY_SEGMENTATION,
    KEY_KEYPOINTS,
    KEY_AREA,
    KEY_ISCROWD,
    KEY_BBOX,
    KEY_CATEGORY_ID,
    KEY_FILE_NAME,
    KEY_WIDTH,
    KEY_HEIGHT,
    KEY_NAME,
    KEY_IGNORE,
    KEY_CAPTION,
    KEY_SEGMENTS_INFO,
    COCO_KEYS,
};

enum coco_array {
    ARRAY_OF_IMAGES,
    ARRAY_OF_ANNOTATIONS,
    ARRAY_OF_CATEGORIES,
};

/* The members of one image, annotation or category. One that is absent has an empty value. */
struct coco_members {
    struct coco_element element;
    struct span values[COCO_KEYS];
};

struct coco_listing {
    struct finder *finder;
    const char *name;
    unsigned arrays; /* Has a bit for each coco_array that the file has. */
    struct buffer images, annotations, categories;
    struct buffer image_keys, annotation_keys, owner_keys;
    /* These count the annotations that have each key, and that have other traits. */
    uint64_t with_key[COCO_KEYS];
    uint64_t with_id_zero, crowds, ignored, with_outline;
};

void list_coco_image(struct coco_listing *listing, const struct coco_members *members);
void list_coco_annotation(struct coco_listing *listing, const struct coco_members *members);
void list_coco_category(struct coco_listing *listing, const struct coco_members *members);
void complete_coco_index(struct coco_listing *listing, struct coco_index *index);
void coco_listing_free(struct coco_listing *listing);

#endif
