/* What the options say about arrays, tables and images. Zero is the default of every member. */
#ifndef FORMATS_ARRAYS_SCHEMA_OPTIONS_H
#define FORMATS_ARRAYS_SCHEMA_OPTIONS_H

#include "base/encoding.h"
#include "formats/arrays/schema/mask_map.h"
#include "formats/arrays/schema/shape.h"
#include "formats/arrays/schema/struct_layout.h"
#include "formats/common/splits.h"
#include "formats/io/dataset_layouts.h"
#include "kernels/pixels/pixels.h"

#define NO_LABEL "none"

enum {
    MAX_IGNORED_LABELS = 8,
    MAX_ALLOWED_VALUES = 16,
};

struct ignored_labels {
    size_t count;
    int64_t values[MAX_IGNORED_LABELS];
};

enum layout {
    LAYOUT_AS_STORED,
    LAYOUT_NCHW,
    LAYOUT_NHWC,
};

/* What --box-format says. From the third on, the order is that of enum box_form. */
enum stated_boxes {
    BOXES_UNSTATED,
    BOXES_DENIED,
    BOXES_XYXY,
    BOXES_XYWH,
    BOXES_CXCYWH,
};

/* What --expect says of one named array. */
struct expectation {
    char name[NAME_SIZE];
    bool has_shape, has_dtype, has_range, has_sum, has_tolerance, allows_nan;
    bool is_text;           /* It was given dtype=text, and has no `dtype`. */
    bool is_per_record;     /* It was given per-record=yes. */
    bool is_beside_records; /* It was given per-record=no. */
    struct shape shape;
    enum dtype dtype;
    struct bounds range;
    double sum, tolerance;
    bool sums_last_axis;
    char mask[NAME_SIZE]; /* Names the array of legal moves, or is empty. */
    size_t value_count;   /* It is 0 if any value is allowed. */
    double values[MAX_ALLOWED_VALUES];
};

/* Parses "NAME:shape=362,range=0..1,sum=1" into a list of expectations, one for each name. */
bool expectations_add(struct buffer *list, const char *text, struct error *err);

static inline size_t expectation_count(const struct buffer *list)
{
    return BUFFER_COUNT(list, struct expectation);
}

static inline struct expectation *expectation_at(const struct buffer *list, size_t index)
{
    return &BUFFER_ITEMS(list, struct expectation)[index];
}

struct array_options {
    /* Where the data and the labels are. */
    char *label;              /* A name, an index, or NO_LABEL. */
    char *data, *id;          /* Each is a name or an index. */
    struct buffer columns;    /* A list of strings, as the user gave them. */
    unsigned dataset_layouts; /* Has a bit for each dataset_layout that is stated. */
    char *labels_file, *class_names, *root;
    char *masks, *image_suffix, *mask_suffix;
    struct mask_map mask_map;
    struct struct_layout records;
    enum stated_boxes boxes;
    struct text_encoding encoding; /* Applies to text that has no byte-order mark. */

    /* What the data must satisfy. */
    uint64_t classes;
    struct ignored_labels ignored;
    bool has_shape;
    struct shape shape;
    struct buffer expectations;
    bool stats;

    /* How shards are written. */
    bool has_dtype;
    enum dtype dtype;
    enum layout layout;
    bool normalize;
    bool has_fit;
    bool fits_short_side;  /* The short side gets the height, and the picture keeps its proportions.
                            */
    struct framing resize; /* Its height is 0 unless resizing was asked for. */
};

static inline bool options_deny_label(const struct array_options *options)
{
    return options->label && strcmp(options->label, NO_LABEL) == 0;
}

#endif
