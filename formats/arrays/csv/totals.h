/* Finds the rows of totals that spreadsheets add to a table, which are no records. */
#ifndef FORMATS_ARRAYS_CSV_TOTALS_H
#define FORMATS_ARRAYS_CSV_TOTALS_H

#include "formats/arrays/csv/columns.h"

enum {
    /* The totals of a whole table are among its last rows; averages or notes may follow them. */
    CLOSING_ROWS = 4,
};

enum row_kind {
    PLAIN_ROW,
    CAPTIONED_ROW, /* A cell of it says "total" in some language. */
    ROW_OF_TOTALS, /* The search has rejected it. */
};

/* What the search needs to know of a decoded batch. */
struct totals_search {
    const struct columns *columns;
    struct table *table;
    bool starts_table;
    size_t rows_after;    /* In the file, up to CLOSING_ROWS. */
    enum row_kind *kinds; /* One for each row. */
};

/* True if the cell has a word for a total, as "Total:" and "Grand total" do. */
bool says_total(const char *text);
/* Fills `first_magnitudes`. Returns false without memory. */
bool measure_first_rows(struct columns *columns, const struct table_sample *sample);
/* Gives each row of totals a fault, and takes its class name away. */
void reject_totals(const struct totals_search *search);

#endif
