/* Tells a cell of several lines from rows that lie between two stray quotes. */
#ifndef FORMATS_ARRAYS_CSV_QUOTES_H
#define FORMATS_ARRAYS_CSV_QUOTES_H

#include "formats/arrays/csv/columns.h"

/* True if the lines of `text`, which quotes make into one row, are each a row of the table.
 * More evidence is needed if the table `has_long_cells`, which truly span lines. */
bool lines_are_rows(const struct columns *columns, struct splitter *splitter, struct span text,
                    size_t lines, bool has_long_cells);

#endif
