/* CSV and TSV: tables of pixels or features, and lists of image files. */
#ifndef FORMATS_ARRAYS_CSV_CSV_H
#define FORMATS_ARRAYS_CSV_CSV_H

#include "formats/arrays/csv/columns.h"
#include "formats/arrays/table.h"
#include "formats/format.h"
#include "formats/writer.h"

extern const struct format csv_format;

/* reader.c finds the rows in order. The workers then parse them in parallel. */
bool csv_reader_open(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err);
const struct columns *csv_reader_columns(const struct reader *reader);

/* writer.c writes the kept rows as they are stored, under the first table's header. */
void pack_csv_rows(const struct table *table, const struct selection *selection,
                   struct buffer *out);
struct writer *csv_writer_open(struct sink *sink);

/* quotes.c tells a cell of several lines from rows that lie between two stray quotes. */

/* True if the lines of `text`, which quotes join into one row, are each a row of the table. That
 * takes more evidence if the table `has_long_cells`, which really span lines. */
bool lines_are_rows(const struct columns *columns, struct splitter *splitter, struct span text,
                    size_t lines, bool has_long_cells);

/* decoding.c parses the rows of a batch into a table. */

/* A table's `priv` is an array of these. */
struct claimed_row {
    struct row row;
    enum decimal_mark mark; /* The table's decimal mark, as far as the rows so far show it. */
    const char *conflict; /* A message if an earlier row has another label for the file, or NULL. */
};

/* `batch->place` must be the number of rows that follow the batch, up to CLOSING_ROWS. */
bool decode_rows(const struct columns *columns, struct locator *locator, const struct batch *batch,
                 struct error *err);

#endif
