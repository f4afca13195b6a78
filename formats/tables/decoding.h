/* Turns a batch's rows into a table. */
#ifndef FORMATS_TABLES_DECODING_H
#define FORMATS_TABLES_DECODING_H

#include "formats/tables/columns.h"

/* A table's `detail` is an array of these. */
struct claimed_row {
    struct row row;
    bool is_last;
    const char *conflict; /* With an earlier row's label; or NULL. */
};

bool decode_rows(const struct columns *columns, struct locator *locator, struct table *table,
                 size_t count, struct error *err);

#endif
