/* Finds the rows of totals and means that spreadsheets add to a CSV file, which are not records. */
#ifndef FORMATS_ARRAYS_CSV_TOTALS_H
#define FORMATS_ARRAYS_CSV_TOTALS_H

#include "formats/arrays/csv/columns.h"

enum {
    /* The totals of a whole file are among its last rows, as means or notes may follow them. */
    CLOSING_ROWS = 4,
};

enum row_kind {
    PLAIN_ROW,
    SAYS_MEAN,  /* Its caption has a word for a mean, in some language. */
    SAYS_TOTAL, /* Its caption has a word for a total. */
    REJECTED_ROW,
};

/* What the search needs to know of a decoded batch. */
struct totals_search {
    const struct columns *columns;
    struct table *table;
    bool starts_file;
    size_t rows_after;    /* How many rows of the file follow the batch, up to CLOSING_ROWS. */
    enum row_kind *kinds; /* One for each row. */
};

/* Looks for a word for a total or a mean in a cell, as in "Total:", "Grand total" or "Average". */
enum row_kind caption_kind(const char *text);
/* Saves statistics of the first rows in `columns`. Returns false without memory. */
bool measure_first_rows(struct columns *columns, const struct csv_preview *preview);
/* Gives each row of totals or means a fault, and removes its class name. */
void reject_totals(const struct totals_search *search);

#endif
