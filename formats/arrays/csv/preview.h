/* Reads the first rows of a CSV file, and infers its dialect and its header. */
#ifndef FORMATS_ARRAYS_CSV_PREVIEW_H
#define FORMATS_ARRAYS_CSV_PREVIEW_H

#include "formats/arrays/csv/splitter.h"

enum {
    MIN_LIST_LENGTH = 16,
};

enum content {
    CONTENT_BLANK,
    CONTENT_NUMBER,
    CONTENT_LIST, /* Many numbers with spaces between them. */
    CONTENT_FILE, /* The name of an image. */
    CONTENT_TEXT,
    CONTENTS,
};

struct preview_row {
    size_t start, end; /* Offsets in the file. */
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
    size_t undecoded_rows; /* Rows that are invalid in the named encoding. They have no cells. */
    struct splitter cells;
    struct buffer contents; /* A byte for each cell: its `enum content`. */
    /* The rows that are not blank. preview_find_header keeps only records of the right width. */
    struct buffer rows;
    const char *doubtful_number; /* A number whose decimal mark was only assumed, or NULL. */

    size_t width;        /* Excludes the empty columns that trailing delimiters make. */
    size_t padded_width; /* Includes them. */
    bool has_header;
    struct preview_row header;
    bool header_is_numbers;
    bool header_may_recur; /* A row that equals the header is a record. */
    bool lacks_first_name; /* The rows have one more cell than the header. */
    size_t titles;         /* The number of title rows above the table. */
    size_t wrong_width_rows;
    size_t body_start;
    uint64_t body_line;
};

/* Finds the dialect and reads the rows. `encoding` is that of --encoding, or NULL. */
bool preview_read(struct csv_preview *preview, struct span head, bool is_whole,
                  const struct text_encoding *encoding, struct error *err);
/* Call it after preview_read. It sets the members from `has_header` on. */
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

/* True if a column is plainly one of numbers, although `others` of its filled cells are not. */
static inline bool are_few_bad_cells(uint64_t others, uint64_t filled)
{
    const uint64_t few = 3;
    return 10 * others <= filled || (others <= few && 2 * others < filled);
}

enum content content_of(const char *text, enum decimal_mark mark);

/* Remembers which extensions are those of images, as that is slow to look up. Starts as zeros. */
struct known_extensions {
    uint64_t extensions[16];
    bool is_image[16];
};

/* Like content_of, and quicker for one of many cells. */
enum content content_among(const char *text, enum decimal_mark mark,
                           struct known_extensions *known);
/* Returns NaN unless the cell is a number. */
double preview_number(const struct csv_preview *preview, size_t row, size_t column);
/* Returns what a column holds from row `first` on, ignoring a few bad cells. */
enum content column_content(const struct csv_preview *preview, size_t column, size_t first);
/* Returns "" if the column has no name. */
const char *column_name(const struct csv_preview *preview, size_t column);

#endif
