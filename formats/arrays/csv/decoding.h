/* Turns a batch's rows into a table. */
#ifndef FORMATS_ARRAYS_CSV_DECODING_H
#define FORMATS_ARRAYS_CSV_DECODING_H

#include "formats/arrays/csv/columns.h"

/* A table's `priv` is an array of these. */
struct claimed_row {
    struct row row;
    enum decimal_mark mark; /* The table's, as far as the rows up to this one settle it. */
    const char *conflict;   /* With an earlier row's label; or NULL. */
};

/* The batch's `place` is the number of rows that follow it, up to CLOSING_ROWS. */
bool decode_rows(const struct columns *columns, struct locator *locator, const struct batch *batch,
                 struct error *err);

#endif
