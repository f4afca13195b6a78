/* Parses numbers as programs and spreadsheets write them in a table. */
#ifndef FORMATS_ARRAYS_CSV_NUMERALS_H
#define FORMATS_ARRAYS_CSV_NUMERALS_H

#include <math.h>

#include "base/bytes.h"

enum {
    MAX_NUMERAL = 400, /* Enough characters for the largest double, written out. */
};

enum decimal_mark {
    MARK_POINT,
    MARK_COMMA,
    MARK_LIKELY_COMMA, /* Like MARK_UNKNOWN, but 1,234 is a fraction. */
    MARK_UNKNOWN,      /* Either is accepted: 1.234 is a fraction, and 1,234 is ambiguous. */
    MARK_EITHER,       /* Only mark_shown_by gives this, for a number such as 1,234. */
};

enum numeral {
    NUMERAL_BLANK, /* Empty, or a word that pandas takes for a missing value. */
    NUMERAL_NUMBER,
    NUMERAL_AMBIGUOUS,
    NUMERAL_TEXT,
};

/* `*number` gets NaN unless the text is a number. True and False are 1 and 0. */
enum numeral read_numeral(const char *text, enum decimal_mark mark, double *number);
/* True for empty text, and for the words that pandas takes for a missing value. */
bool spells_missing(const char *text);
/* True for the words that programs print for a NaN, as opposed to those for a missing value. */
bool spells_nan(const char *text);
/* Returns the only decimal mark with which the text is a number, or MARK_EITHER. Text without a
 * point or a comma, and text that is no number, give MARK_UNKNOWN. */
enum decimal_mark mark_shown_by(const char *text);

/* True if `number`, which was parsed from the text, does not have all of the text's digits. */
bool digits_are_lost(const char *text, double number);
/* True if the text writes out a number from 2^53 up that a double cannot hold. A number with an
 * exponent makes no claim to be exact. */
static inline bool is_rounded(const char *text, double number)
{
    return fabs(number) >= 0x1p53 && digits_are_lost(text, number);
}

/* Accepts a whole number only if it would print as the same text, which 007 would not. */
bool read_identifier(const char *text, int64_t *number);

/* Takes the next of a cell's space-separated words. Returns false if there is none. */
bool take_listed(const char **text, char word[MAX_NUMERAL + 1]);
size_t count_listed(const char *text);
/* Like take_listed, and parses the word. `*number` gets NaN unless it is a number. */
bool read_listed(const char **text, enum decimal_mark mark, double *number);

static inline bool is_pixel(double number)
{
    return number >= 0 && number <= UINT8_MAX && number == (uint8_t)number;
}

/* Quickly parses `count` pixels such as 7 or 7.0, with single separators between them. Returns
 * where they end, or NULL if the text holds anything else. */
const uint8_t *read_plain_pixels(const uint8_t *text, const uint8_t *end, char separator,
                                 uint8_t *pixels, size_t count);

#endif
