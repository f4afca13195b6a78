/* Finds where a row ends, in the file's own encoding and without parsing it. */
#ifndef FORMATS_TABLES_ROWS_H
#define FORMATS_TABLES_ROWS_H

#include "formats/tables/encoding.h"
#include "formats/tables/numerals.h"

#define LONGEST_ROW (16 * MIB)

struct dialect {
    enum encoding encoding;
    char delimiter;
    enum decimal_mark mark;
};

struct row {
    size_t size;       /* Without its line end, */
    size_t whole_size; /* and with it. */
    size_t lines;
    bool is_blank; /* It has delimiters at most. */
    bool has_quotes;
    bool has_loose_quote; /* Text follows a closing quote, so its quotes are only text. */
    bool is_unclosed;     /* It then ends with the line on which the quote opened. */
};

/* Cuts the row that starts the text. Returns false if that takes more text, which it does not
 * where the text `is_whole`. */
bool cut_row(const struct dialect *dialect, struct text_bytes text, bool is_whole, struct row *row);
/* The size of the first line without its end, whatever quotes it has. */
size_t line_size(enum encoding encoding, struct text_bytes text);

#endif
