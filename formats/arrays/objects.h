/* The objects that are annotated in one image: their boxes, classes, outlines and keypoints. */
#ifndef FORMATS_ARRAYS_OBJECTS_H
#define FORMATS_ARRAYS_OBJECTS_H

#include "base/span.h"
#include "formats/arrays/schema/faults.h"

#define NO_CLASS INT64_MIN

enum {
    MAX_OBJECTS = 100000, /* The limit for one image. Counts of crowds or cells reach 20,000. */
    KEYPOINT_NUMBERS = 3, /* x, y and the visibility. */
};

enum box_side {
    BOX_LEFT,
    BOX_TOP,
    BOX_RIGHT,
    BOX_BOTTOM,
    BOX_SIDES,
};

/* Shards store these bits. */
enum object_flag {
    OBJECT_IS_CROWD = 1,
    OBJECT_IS_DIFFICULT = 2,
};

/* What some objects of a dataset have. Saved statistics store these bits. */
enum object_trait {
    HAS_OBJECT_FIELDS = 1, /* The records can have objects, even if none has any. */
    HAS_POLYGONS = 2,
    HAS_RUN_LENGTHS = 4,
    HAS_KEYPOINTS = 8,
    HAS_CROWDS = 16,
    HAS_DIFFICULT = 32,
    HAS_PLAIN_ROWS = 64,      /* A YOLO file has boxes, and no polygons. */
    COUNTS_FROM_ZERO = 128,   /* A VOC box starts at 0. */
    HAS_FOREIGN_FIELDS = 256, /* The boxes lie in fields that keep their names in shards. */
    HAS_FIXED_GEOMETRY = 512, /* Further fields have coordinates, which --resize cannot move. */
    HAS_MASKS_BESIDE = 1024,  /* The images have masks too, which conversions leave out. */
    HAS_ATTRIBUTES = 2048,    /* The files may hold more than conversions keep. */
    HAS_WHOLE_LISTS = 4096,   /* Further fields may have a value for each object. */
};

/* Maps a coordinate `x` to `x * scale + offset`, on each of the two axes. */
struct linear_map {
    double scale[2], offset[2];
};

/* Coordinates are the edges of pixels, so a box from 0 to the width covers the whole image. */
struct object {
    double box[BOX_SIDES];
    int64_t label;    /* Or NO_CLASS. */
    const char *name; /* The name of its class, or NULL. */
    unsigned flags;
    double area; /* The stated area of its mask, or 0. */

    double *points; /* x and y for each point of each polygon. */
    size_t point_count;
    const uint32_t *polygon_sizes; /* The number of points in each polygon. */
    size_t polygon_count;
    double *keypoints;
    size_t keypoint_count;
    struct span run_lengths; /* A mask as COCO's JSON has it. It may be empty. */
    const double *runs;      /* Its runs, if they are sound. */
    size_t run_count;
    double run_height;

    uint64_t line;      /* From 1, or 0. */
    struct span id;     /* Its id as the file spells it. It may be empty. */
    struct span stored; /* Its part of the list's `text`. */
    fault_set faults;
    bool is_invalid; /* Its values could not be read. */
    bool is_dropped; /* The output leaves it out. */
};

struct object_list {
    struct object *items;
    size_t count;
    const char *file;       /* The annotation file, for messages. It may be NULL. */
    struct span text;       /* The annotation file's bytes, if it holds only this image. */
    const char *image_name; /* The name that the file gives its image, or NULL. */
    unsigned traits;

    bool is_present;
    bool are_shares;     /* The coordinates are shares of the image's width and height. */
    bool is_as_stored;   /* They ignore EXIF, unless the declared size says otherwise. */
    bool can_be_dropped; /* The output can leave out single objects. */
    bool are_named;      /* The names decide the class numbers. */
    double least_size;   /* A box's width and height must exceed this. */
    size_t least_image_side;
    /* The size that the annotation declares, or 0. The check replaces it with the size of the image
     * in which the coordinates then count pixels. */
    double width, height;

    /* The steps set these. A table may go through them more than once. */
    bool is_checked, is_placed;
    struct linear_map to_shares; /* Maps the coordinates to shares of the upright image. */
    size_t overhanging;          /* Counts the boxes that reach beyond the image. */
    int orientation; /* The EXIF orientation that makes the coordinates upright, or 0. */
};

/* Tells whether a conversion writes the object. */
static inline bool object_is_kept(const struct object *object)
{
    return !object->is_invalid && !object->is_dropped;
}

struct table;

/* Gives the record a fault whose message names the file and the object. `object` may be NULL. */
void object_fault(struct table *table, size_t index, struct object *object, enum array_fault fault,
                  const char *format, ...) PRINTF_LIKE(5);

/* Names the further objects that have a fault, because its message is about the first alone. */
void print_other_objects(struct buffer *out, const struct object_list *list, fault_set fault);

void objects_move(struct object_list *list, struct linear_map map);
/* Applies the list's `orientation`, and clears it. */
void objects_turn_upright(struct object_list *list);

#endif
