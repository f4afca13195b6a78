/* Finds where a row ends, in the file's own encoding and without parsing it. */
#ifndef FORMATS_ARRAYS_CSV_ROWS_H
#define FORMATS_ARRAYS_CSV_ROWS_H

#include "base/encoding.h"
#include "formats/arrays/csv/numerals.h"

#define MAX_ROW (16 * MIB)
#define ANY_WIDTH SIZE_MAX

struct dialect {
    struct text_encoding encoding;
    char delimiter;
    enum decimal_mark mark;
    /* In GBK, Big5 and Shift_JIS, the second byte of a character may be that of `|`. Where no
     * encoding is named, such a byte is no delimiter if that gives a row this many cells. It is 0
     * where every `|` is a delimiter, and may be ANY_WIDTH. */
    size_t rejoined_width;
    /* Each line is an image's path, which may hold spaces, and then perhaps a label. */
    bool is_path_list;
};

struct row {
    size_t size;       /* Excludes the line end. */
    size_t whole_size; /* Includes the line end. */
    size_t lines;
    bool is_blank; /* It holds nothing but delimiters, quotes and spaces. */
    bool has_quotes;
    bool has_loose_quote; /* Text follows a closing quote, so its quotes are read as text. */
    bool is_unclosed;     /* A quote is never closed. The row ends with the line that opens it. */
    bool has_stray_quote; /* It is unclosed, although a quote in a later row seems to close it. */
};

/* Finds the end of the first row. Returns false if it needs more text, unless `is_whole`. */
bool cut_row(const struct dialect *dialect, struct span text, bool is_whole, struct row *row);
/* Returns the size of the first line without its line end, ignoring quotes. */
size_t line_size(const struct text_encoding *encoding, struct span text);
/* Returns the first line as a row whose quotes are read as text. */
struct row cut_line(const struct text_encoding *encoding, struct span text);

#endif
