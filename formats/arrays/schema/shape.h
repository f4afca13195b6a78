/* The shape of one record's array. */
#ifndef FORMATS_ARRAYS_SCHEMA_SHAPE_H
#define FORMATS_ARRAYS_SCHEMA_SHAPE_H

#include "formats/format.h"
#include "kernels/numeric/numeric.h"

/* Matches any size in an expected shape. */
#define ANY_SIZE UINT64_MAX

struct shape {
    size_t rank;
    uint64_t dims[MAX_RANK];
};

/* Returns UINT64_MAX if the count overflows. */
uint64_t shape_elements(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);
/* Ignores dimensions of size 1. `expected` may hold ANY_SIZE. */
bool shape_fits(const struct shape *shape, const struct shape *expected);
/* Accepts text such as "28x28", "362", "*x3" or "scalar". */
bool shape_parse(const char *text, struct shape *shape);

struct shape_text {
    char text[MAX_RANK * 22 + 2];
};

struct shape_text shape_text(const struct shape *shape);
/* Formats the index of an element, such as "[2, 3]". */
struct shape_text shape_index_text(const struct shape *shape, uint64_t element);

/* How a shape reads as a picture: HW, HWC or CHW. */
struct geometry {
    bool is_picture;
    bool channels_first;
    size_t height, width, channels;
};

struct geometry shape_geometry(const struct shape *shape);

#endif
