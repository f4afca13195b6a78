/* How one field's name has fared among an input's first records. */
#ifndef FORMATS_ARRAYS_SAMPLES_FIELD_COUNTS_H
#define FORMATS_ARRAYS_SAMPLES_FIELD_COUNTS_H

#include "formats/arrays/samples/sample.h"

struct field_counts {
    const struct item **items; /* By voter; NULL where it is absent. */
    const struct item *usual;  /* One of the commonest kind and shape. */
    size_t mentions, values;
    size_t of_kind, of_shape, images; /* Among the values. */
};

/* Fills in all but `items`. Where none has a value, `usual` stays as it is. */
void count_fields(struct field_counts *field_counts, size_t voters);
/* `a` may be NULL, or have no value. */
bool have_one_shape(const struct item *a, const struct item *b);

#endif
