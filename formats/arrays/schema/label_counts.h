/* Counts what the values of a field that may be the label are like, so that its role can be chosen.
 * All counts add up over records, so the order of the records has no effect. */
#ifndef FORMATS_ARRAYS_SCHEMA_LABEL_COUNTS_H
#define FORMATS_ARRAYS_SCHEMA_LABEL_COUNTS_H

#include "formats/arrays/schema/shape.h"
#include "kernels/numeric/numeric.h"

enum label_count {
    LABEL_RECORDS,
    LABEL_NEGATIVE, /* Counts the records that have a negative value. */
    LABEL_ONE_HOT,
    /* The rest are counted only if a record has a single value. */
    LABEL_FRACTIONAL,
    LABEL_HUGE,
    LABEL_ABOVE_ONE,
    LABEL_BELOW_MINUS_ONE,
    LABEL_ZERO, /* It may be too low if LABEL_ABOVE_ONE is not 0. */
    LABEL_COUNTS,
};

void count_single_label(uint64_t counts[LABEL_COUNTS], double value);
/* Counts the values of one record, which have this shape. */
void count_label(uint64_t counts[LABEL_COUNTS], struct numbers values, const struct shape *shape);
/* Counts the values of many records, each of which has this shape. It must not be empty. */
void count_label_column(uint64_t counts[LABEL_COUNTS], struct numbers values,
                        const struct shape *shape);

#endif
