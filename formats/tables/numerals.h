/* Numbers as programs and spreadsheets write them into a table. */
#ifndef FORMATS_TABLES_NUMERALS_H
#define FORMATS_TABLES_NUMERALS_H

#include "base/bytes.h"

enum decimal_mark {
    MARK_POINT,
    MARK_COMMA,
    MARK_LIKELY_COMMA, /* As MARK_UNKNOWN, but 1,234 is a fraction. */
    MARK_UNKNOWN,      /* Either may come; 1.234 is a fraction, and 1,234 is ambiguous. */
};

enum numeral {
    NUMERAL_BLANK, /* Empty, or a word that pandas takes for a missing value. */
    NUMERAL_NUMBER,
    NUMERAL_AMBIGUOUS,
    NUMERAL_TEXT,
};

/* `number` gets NaN unless there is one. True and False are 1 and 0. */
enum numeral read_numeral(const char *text, enum decimal_mark mark, double *number);
/* A whole number that loses nothing when it is written again, as 007 would. */
bool read_identifier(const char *text, int64_t *number);

/* Takes the next of a cell's space-separated words. Returns false if there is none. */
bool read_listed(const char **text, enum decimal_mark mark, enum numeral *numeral, double *number);

static inline bool is_pixel(double number)
{
    return number >= 0 && number <= UINT8_MAX && number == (uint8_t)number;
}

/* The fast way through `count` pixels such as 7 or 7.0, with one separator between each two.
 * Returns where they end, or NULL if the text holds anything else. */
const uint8_t *read_plain_pixels(const uint8_t *text, const uint8_t *end, char separator,
                                 uint8_t *pixels, size_t count);

#endif
