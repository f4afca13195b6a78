/* What the options say about arrays, tables and images. Zero is the default of every member. */
#ifndef FORMATS_ARRAYS_SCHEMA_OPTIONS_H
#define FORMATS_ARRAYS_SCHEMA_OPTIONS_H

#include "base/encoding.h"
#include "formats/arrays/schema/expectation.h"
#include "kernels/pixels/pixels.h"

#define NO_LABEL "none"

enum {
    MAX_IGNORED_LABELS = 8,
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

struct array_options {
    /* Where the data and the labels are. */
    char *label; /* A name, an index, or NO_LABEL. */
    char *id;
    struct buffer columns; /* A list of strings, as the user gave them. */
    char *labels_file, *class_names, *root;
    char *masks, *image_suffix, *mask_suffix;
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
    struct framing resize; /* Its height is 0 unless resizing was asked for. */
};

static inline bool options_deny_label(const struct array_options *options)
{
    return options->label && strcmp(options->label, NO_LABEL) == 0;
}

#endif
