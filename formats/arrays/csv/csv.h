/* CSV and TSV: tables of pixels or features, and lists of image files. */
#ifndef FORMATS_ARRAYS_CSV_CSV_H
#define FORMATS_ARRAYS_CSV_CSV_H

#include "formats/arrays/csv/columns.h"
#include "formats/arrays/table.h"
#include "formats/format.h"
#include "formats/io/stream.h"
#include "formats/writer.h"

extern const struct format csv_format;

/* reader.c opens a table, and has its rows cut and then parsed. */
bool csv_reader_open(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err);
const struct columns *csv_reader_columns(const struct reader *reader);

/* framer.c takes whole rows from a stream, in bounded memory. */

struct framer {
    struct stream *stream;
    struct dialect dialect;
    uint64_t line; /* The line number of the next row. */
};

enum framing_step {
    FRAMED_ROW,
    FRAMED_DAMAGE,
    FRAMED_END,
};

/* The row's bytes are valid until the next call. */
enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage);

/* Skips to the start of the next line, ignoring quotes. */
void framer_pass_line(struct framer *framer);
/* Shortens the row that was just returned to its first line. Its other lines are read again. */
void framer_keep_first_line(struct framer *framer, struct row *row);
/* Counts the remaining rows that are not blank, up to `limit`. It also returns `limit` if much text
 * is left. */
size_t framer_count_ahead(struct framer *framer, size_t limit);

/* cutter.c cuts the rows of a batch, and learns what later rows depend on. */

struct row_cutter {
    const struct dataset *dataset;
    const struct columns *columns;
    const char *split;
    struct framer framer;
    struct buffer rows, lines; /* These describe the batch that is being cut. */
    json_t *labels; /* The label of each path so far, or NULL unless expects_one_label. */
    struct splitter splitter;
    enum decimal_mark mark; /* The decimal mark, as far as the rows so far show it. */
    bool has_long_cells;    /* Some cell so far has spanned several lines. */
};

/* Fills a batch with rows that start before `limit`, which may be NO_LIMIT. */
bool cut_rows(struct row_cutter *cutter, uint64_t limit, struct batch *batch, struct error *err);
void row_cutter_free(struct row_cutter *cutter);

/* writer.c writes the kept rows as they are stored, under the first table's header. */
void pack_csv_rows(const struct table *table, const struct selection *selection,
                   struct buffer *out);
struct writer *csv_writer_open(struct sink *sink);

/* quotes.c tells a cell of several lines from rows that lie between two stray quotes. */

/* True if the lines of `text`, which quotes join into one row, are each a row of the table. That
 * takes more evidence if the table `has_long_cells`, which really span lines. */
bool lines_are_rows(const struct columns *columns, struct splitter *splitter, struct span text,
                    size_t lines, bool has_long_cells);

/* decoding.c parses the rows of a batch into a table, and adds their evidence to its pool. */

/* A table's `priv` is an array of these. */
struct claimed_row {
    struct row row;
    enum decimal_mark mark; /* The table's decimal mark, as far as the rows so far show it. */
    const char *conflict; /* A message if an earlier row has another label for the file, or NULL. */
};

/* `batch->place` must be the number of rows that follow the batch, up to CLOSING_ROWS. */
bool decode_rows(const struct columns *columns, struct locator *locator, const struct batch *batch,
                 struct error *err);

/* totals.c finds the rows of totals and means that spreadsheets add, which are not records. */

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
