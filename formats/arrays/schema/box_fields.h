/* Says which fields of a schema hold the boxes of a record's objects. */
#ifndef FORMATS_ARRAYS_SCHEMA_BOX_FIELDS_H
#define FORMATS_ARRAYS_SCHEMA_BOX_FIELDS_H

#include "base/buffer.h"

struct schema;

/* The number of object `i` is element `first + i * step` of the field. */
struct number_place {
    size_t field; /* Or NO_FIELD. */
    size_t first, step;
};

/* The fields in which shards store objects, in this order. They are flat lists. */
enum object_field {
    OBJECT_BOXES,
    OBJECT_LABELS,
    OBJECT_FLAGS,
    OBJECT_POLYGONS,
    OBJECT_POLYGON_SIZES,
    OBJECT_POLYGON_OWNERS,
    OBJECT_KEYPOINTS,
    OBJECT_FIELDS,
};

struct box_fields {
    enum {
        NO_BOXES,
        BOXES_IN_OBJECT_FIELDS,
        BOXES_IN_FEATURES, /* TensorFlow's image/object/bbox/xmin and so on. */
        BOXES_IN_COLUMNS,  /* Each row of a table has one box. */
    } kind;
    enum box_form {
        BOX_AS_CORNERS,
        BOX_AS_CORNER_AND_SIZE,
        BOX_AS_CENTRE_AND_SIZE,
    } form;
    struct number_place sides[4]; /* Two numbers for x and y, and then two more. */
    struct number_place label, width, height;
    size_t of_objects[OBJECT_FIELDS]; /* With BOXES_IN_OBJECT_FIELDS, each index or NO_FIELD. */
};

/* Adds the object fields, for a reader that makes the objects itself. */
void schema_add_object_fields(struct schema *schema);
/* Finds object fields or TensorFlow's features. schema_finish() calls it. */
void schema_find_boxes(struct schema *schema);

enum {
    BOX_COLUMNS = 6, /* The four numbers of a box, and the image's width and height. */
};

/* Finds the columns of a box among a table's `names`. A size that is missing gets NO_FIELD. */
bool find_box_columns(const struct buffer *names, size_t columns[BOX_COLUMNS], enum box_form *form);
/* Sets the schema's boxes if the columns of that dense field include them. */
void schema_find_box_columns(struct schema *schema, size_t field, const struct buffer *names);

#endif
