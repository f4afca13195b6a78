/* The first rows of a table, and what they tell without any option: its dialect, its header, and
 * what each column holds. */
#ifndef FORMATS_ARRAYS_CSV_PREVIEW_H
#define FORMATS_ARRAYS_CSV_PREVIEW_H

#include "formats/arrays/csv/splitter.h"

enum content {
    CONTENT_BLANK,
    CONTENT_NUMBER,
    CONTENT_LIST, /* Many numbers with spaces between them. */
    CONTENT_FILE, /* The name of an image. */
    CONTENT_TEXT,
    CONTENTS,
};

struct preview_row {
    size_t start, end; /* In the file. */
    uint64_t line, next_line;
    size_t first_cell, width;
};

/* Starts as zeros. */
struct csv_preview {
    struct dialect dialect;
    size_t bom_size;
    bool is_ascii;
    /* The first line that is not valid in the named encoding, or else in UTF-8; or 0. */
    uint64_t invalid_line;
    size_t undecoded_rows; /* That are not valid in the named encoding. They have no cells. */
    struct splitter cells;
    struct buffer contents; /* A byte for each cell. */
    /* Those that are not blank. Once the header is found, only records of the right width. */
    struct buffer rows;
    const char *doubtful_number; /* Whose mark was read by convention alone; or NULL. */

    size_t width;        /* Without the empty columns of trailing delimiters, */
    size_t padded_width; /* and with them. */
    bool has_header;
    struct preview_row header;
    bool header_is_numbers;
    bool lacks_first_name; /* The rows are one longer than the header. */
    size_t titles;         /* Rows above the table. */
    size_t misfits;        /* Records of another width. */
    size_t body_start;
    uint64_t body_line;
};

/* Finds the dialect and reads the rows. `encoding` is that of --encoding, or NULL. */
bool preview_read(struct csv_preview *preview, struct span head, bool is_whole,
                  const struct text_encoding *encoding, struct error *err);
/* Comes next, and fills in the rest. */
void preview_find_header(struct csv_preview *preview);
void preview_free(struct csv_preview *preview);

static inline size_t preview_count(const struct csv_preview *preview)
{
    return BUFFER_COUNT(&preview->rows, struct preview_row);
}

static inline struct preview_row *preview_row(const struct csv_preview *preview, size_t index)
{
    return &BUFFER_ITEMS(&preview->rows, struct preview_row)[index];
}

static inline const char *row_cell(const struct csv_preview *preview, const struct preview_row *row,
                                   size_t column)
{
    return column < row->width ? splitter_cell(&preview->cells, row->first_cell + column) : "";
}

static inline enum content row_content(const struct csv_preview *preview,
                                       const struct preview_row *row, size_t column)
{
    return column < row->width ? preview->contents.data[row->first_cell + column] : CONTENT_BLANK;
}

static inline const char *preview_cell(const struct csv_preview *preview, size_t row, size_t column)
{
    return row_cell(preview, preview_row(preview, row), column);
}

enum content content_of(const char *text, enum decimal_mark mark);
/* NaN where there is none. */
double preview_number(const struct csv_preview *preview, size_t row, size_t column);
/* What a column holds from row `first` on, whatever a few bad cells say. */
enum content column_content(const struct csv_preview *preview, size_t column, size_t first);
/* Empty where it has none. */
const char *column_name(const struct csv_preview *preview, size_t column);

#endif
