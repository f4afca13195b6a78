/* Finds where a file of home-made records has a torn record, after which all others are shifted. */
#ifndef FORMATS_ARRAYS_NPY_STRUCT_GAPS_H
#define FORMATS_ARRAYS_NPY_STRUCT_GAPS_H

#include <stdatomic.h>

#include "formats/arrays/schema/struct_layout.h"

/* A gap counts as one row. */
struct struct_gap {
    uint64_t row;
    uint64_t start, end; /* These count from the first record's first byte. */
};

/* Appends the gaps among the `size` bytes from `start` on. A file that cannot be read gives none.
 */
void find_struct_gaps(const struct struct_layout *layout, int fd, uint64_t start, uint64_t size,
                      const atomic_bool *cancelled, struct buffer *gaps);

#endif
