/* Numbers the names of fields, and finds them again quickly. */
#ifndef FORMATS_ARRAYS_SAMPLES_NAMES_H
#define FORMATS_ARRAYS_SAMPLES_NAMES_H

#include "base/span.h"
#include "formats/arrays/samples/sample.h"

/* Starts as zeros. It borrows the names' bytes. */
struct name_index {
    size_t count;
    uint16_t slots[2 * MAX_FIELDS]; /* A name's number plus one, or 0. */
    struct span names[MAX_FIELDS];
};

/* Returns NO_FIELD for a name that it lacks. */
size_t name_index_find(const struct name_index *index, const struct item *item);
/* Returns the number of a name that is new or not; NO_FIELD if there is no room. */
size_t name_index_add(struct name_index *index, const struct item *item);

#endif
