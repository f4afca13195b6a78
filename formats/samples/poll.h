/* How one field's name has fared among an input's first records. */
#ifndef FORMATS_SAMPLES_POLL_H
#define FORMATS_SAMPLES_POLL_H

#include "formats/samples/sample.h"

struct poll {
    const struct item **items; /* By voter; NULL where it is absent. */
    const struct item *usual;  /* One of the commonest kind and shape. */
    size_t mentions, values;
    size_t of_kind, of_shape, images; /* Among the values. */
};

/* Fills in all but `items`. Where none has a value, `usual` stays as it is. */
void poll_tally(struct poll *poll, size_t voters);
/* `a` may be NULL, or have no value. */
bool have_one_shape(const struct item *a, const struct item *b);

#endif
