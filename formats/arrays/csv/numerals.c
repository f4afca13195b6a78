#include "formats/arrays/csv/numerals.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/words.h"
#include "formats/arrays/csv/decimals.h"

/* Stands for every character that can only be a thousands separator. */
#define GROUP_MARK '\''

enum {
    BLOCK = 32,
};

/* Takes one character, and returns the ASCII one that it stands for in a number, or 0. */
static int take_letter(const uint8_t **text)
{
    static const struct {
        const char *spelling;
        char letter;
    } signs[] = {{"\u2212", '-'},
                 {"\u00a0", GROUP_MARK},
                 {"\u202f", GROUP_MARK},
                 /* The no-break space of all Latin code pages, in text that is not decoded. */
                 {"\xa0", GROUP_MARK}};
    const uint8_t *at = *text;
    if (*at < 0x80)
        return *(*text)++;
    /* The full-width forms, from the plus sign to the nine. */
    if (at[0] == 0xef && at[1] == 0xbc && at[2] >= 0x8b && at[2] <= 0x99) {
        *text += 3;
        return at[2] - 0x8b + '+';
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strncmp((const char *)at, signs[i].spelling, strlen(signs[i].spelling)) == 0) {
            *text += strlen(signs[i].spelling);
            return signs[i].letter;
        }
    }
    return 0;
}

/* Parses a number that has this decimal mark, and may have thousands separators. */
static bool read_marked(const char *text, char mark, double *number)
{
    char plain[MAX_NUMERAL + 1];
    size_t size = 0;
    size_t run = 0; /* The digits since the last thousands separator. */
    bool is_grouped = false;
    bool is_whole_part = true;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        const int letter = take_letter(&at);
        if (!letter || (letter > '9' && (letter | 0x20) != 'e') || size == MAX_NUMERAL)
            return false;
        if (letter == GROUP_MARK || letter == (mark == '.' ? ',' : '.')) {
            if (!is_whole_part || run == 0 || run > 3 ||
                (is_grouped ? run < 3 : plain[size - run] == '0'))
                return false;
            is_grouped = true;
            run = 0;
            continue;
        }
        is_whole_part &= is_digit(letter) || (size == 0 && letter != mark);
        run += is_whole_part && is_digit(letter);
        plain[size++] = (char)(letter == mark ? '.' : letter);
    }
    plain[size] = '\0';
    return (!is_grouped || run == 3) && read_decimal(plain, '.', number);
}

bool spells_nan(const char *text)
{
    const char *bare = text + (*text == '-' || *text == '+');
    return strcasecmp(bare, "nan") == 0 || is_one_of(bare, WORDS("1.#IND", "1.#QNAN"));
}

bool spells_missing(const char *text)
{
    static const char *const blanks[] = {"",       "NA",      "N/A",     "n/a",     "NaN",
                                         "nan",    "-NaN",    "-nan",    "NULL",    "null",
                                         "None",   "<NA>",    "#NA",     "#N/A",    "#N/A N/A",
                                         "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"};
    return find_word(span_of_text(text), blanks, COUNT_OF(blanks), EXACT_CASE) != NO_WORD;
}

static enum numeral read_word(const char *text, double *number)
{
    *number = NAN;
    if (spells_missing(text))
        return NUMERAL_BLANK;
    const char *bare = text + (*text == '-' || *text == '+');
    if (strcasecmp(bare, "inf") == 0 || strcasecmp(bare, "infinity") == 0)
        *number = *text == '-' ? -INFINITY : INFINITY;
    else if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        *number = strcasecmp(text, "true") == 0;
    return isnan(*number) ? NUMERAL_TEXT : NUMERAL_NUMBER;
}

enum numeral read_numeral(const char *text, enum decimal_mark mark, double *number)
{
    if (mark != MARK_COMMA && read_decimal(text, '.', number))
        return NUMERAL_NUMBER;
    if (mark != MARK_POINT && read_marked(text, ',', number)) {
        double other;
        if (mark != MARK_UNKNOWN || !read_marked(text, '.', &other) || other == *number)
            return NUMERAL_NUMBER;
        *number = NAN;
        return NUMERAL_AMBIGUOUS;
    }
    return mark != MARK_COMMA && read_marked(text, '.', number) ? NUMERAL_NUMBER
                                                                : read_word(text, number);
}

enum decimal_mark mark_shown_by(const char *text)
{
    if (!strpbrk(text, ".,"))
        return MARK_UNKNOWN;
    double number;
    const bool by_point = read_numeral(text, MARK_POINT, &number) == NUMERAL_NUMBER;
    const bool by_comma = read_numeral(text, MARK_COMMA, &number) == NUMERAL_NUMBER;
    if (by_point && by_comma)
        return MARK_EITHER;
    return by_point ? MARK_POINT : by_comma ? MARK_COMMA : MARK_UNKNOWN;
}

bool digits_are_lost(const char *text, double number)
{
    if (!isfinite(number) || strpbrk(text, "eE"))
        return false;
    char held[MAX_NUMERAL + 1];
    snprintf(held, sizeof held, "%.0f", fabs(number));
    const char *next = held;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        const int letter = take_letter(&at);
        if (!letter)
            break;
        if (!is_digit(letter) || (letter == '0' && next == held))
            continue;
        if (letter != (*next ? *next++ : '0'))
            return true;
    }
    return false;
}

bool read_identifier(const char *text, int64_t *number)
{
    const char *digits = text + (*text == '-');
    uint64_t size;
    if (!parse_count(digits, &size) || (*digits == '0' && text[1]))
        return false;
    *number = *text == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

bool take_listed(const char **text, char word[MAX_NUMERAL + 1])
{
    static const char spaces[] = " \t\r\n";
    const char *start = *text + strspn(*text, spaces);
    const size_t size = strcspn(start, spaces);
    *text = start + size;
    const bool fits = size <= MAX_NUMERAL;
    *(char *)mempcpy(word, fits ? start : "?", fits ? size : 1) = '\0';
    return size > 0;
}

size_t count_listed(const char *text)
{
    size_t count = 0;
    for (bool was_space = true; *text; text++) {
        const bool is_space = *text == ' ' || *text == '\t' || *text == '\r' || *text == '\n';
        count += was_space && !is_space;
        was_space = is_space;
    }
    return count;
}

bool read_listed(const char **text, enum decimal_mark mark, double *number)
{
    char word[MAX_NUMERAL + 1];
    const bool is_taken = take_listed(text, word);
    read_numeral(word, mark, number);
    return is_taken;
}

/* Takes the pixels that end within a block, and returns how many, or 0 unless all are bare numbers.
 * Each byte gets the value of the digits before it, which compilers turn into vector code; the
 * values at separators are then packed without a branch. */
static size_t read_block(const uint8_t *text, uint8_t separator, uint8_t *pixels)
{
    uint8_t values[BLOCK];
    uint8_t ends[BLOCK];
    uint8_t is_odd = 0;
    for (ptrdiff_t i = 0; i < BLOCK; i++) {
        const uint8_t here = text[i] - '0', ones = text[i - 1] - '0', tens = text[i - 2] - '0',
                      hundreds = text[i - 3] - '0', thousands = text[i - 4] - '0';
        const uint8_t has_tens = tens < 10;
        const uint8_t has_hundreds = has_tens & (hundreds < 10);
        const uint8_t low = ones + 10 * (tens & -has_tens);
        const uint8_t high = hundreds & -has_hundreds;
        const uint8_t is_too_large =
            (high > 2) | ((high == 2) & (low > 55)) | (has_hundreds & (thousands < 10));
        const uint8_t is_end = text[i] == separator;
        is_odd |= (is_end & ((ones > 9) | is_too_large)) | ((is_end ^ 1) & (here > 9));
        values[i] = low + 100 * high;
        ends[i] = is_end;
    }
    if (is_odd)
        return 0;
    size_t count = 0;
    UNROLL_ON_HOST
    for (size_t i = 0; i < BLOCK; i++) {
        pixels[count] = values[i];
        count += ends[i];
    }
    return count;
}

/* Returns where the pixel ends, or NULL. */
static const uint8_t *read_one(const uint8_t *text, const uint8_t *end, uint8_t *pixel)
{
    const uint8_t *start = text;
    unsigned value = 0;
    for (; text < end && is_digit(*text) && value <= UINT8_MAX; text++)
        value = 10 * value + (*text - '0');
    *pixel = (uint8_t)value;
    if (text == start || value > UINT8_MAX)
        return NULL;
    return end - text >= 2 && text[0] == '.' && text[1] == '0' ? text + 2 : text;
}

/* Reads whole blocks from the start of pixel `*done`. Returns the start of the next unread
 * pixel. */
static const uint8_t *read_blocks(const uint8_t *text, const uint8_t *end, uint8_t separator,
                                  uint8_t *pixels, size_t count, size_t *done)
{
    for (size_t taken; end - text >= BLOCK && count - *done > BLOCK / 2; text += BLOCK) {
        taken = read_block(text, separator, pixels + *done);
        if (taken == 0)
            break;
        *done += taken;
    }
    while (text[-1] != separator)
        text--;
    return text;
}

const uint8_t *read_plain_pixels(const uint8_t *text, const uint8_t *end, char separator,
                                 uint8_t *pixels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        /* read_block looks four bytes back, so it can start only after two pixels. */
        if (i == 2)
            text = read_blocks(text, end, (uint8_t)separator, pixels, count, &i);
        text = read_one(text, end, &pixels[i]);
        const bool is_last = i + 1 == count;
        if (!text || (text == end ? !is_last : *text != (uint8_t)separator))
            return NULL;
        text += !is_last;
    }
    return text;
}
