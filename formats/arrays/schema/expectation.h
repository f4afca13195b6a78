/* What --expect says of one named array. */
#ifndef FORMATS_ARRAYS_SCHEMA_EXPECTATION_H
#define FORMATS_ARRAYS_SCHEMA_EXPECTATION_H

#include "formats/arrays/schema/shape.h"
#include "formats/common/splits.h"

struct expectation {
    char name[NAME_SIZE];
    bool has_shape, has_dtype, has_range, has_sum, has_tolerance, allows_nan;
    bool is_beside_records; /* It was given per-record=no. */
    struct shape shape;
    enum dtype dtype;
    struct bounds range;
    double sum, tolerance;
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

#endif
