#include "formats/arrays/csv/columns.h"

#include "base/numbers.h"

static char sign_of(enum decimal_mark mark)
{
    return mark == MARK_POINT ? '.' : ',';
}

static enum decimal_mark other_mark(enum decimal_mark mark)
{
    return mark == MARK_POINT ? MARK_COMMA : MARK_POINT;
}

bool may_have_other_mark(const char *text, enum decimal_mark mark)
{
    return mark_is_known(mark) && strchr(text, sign_of(other_mark(mark))) &&
           mark_shown_by(text) == MARK_EITHER;
}

struct column_marks count_marks(const struct csv_preview *preview, size_t column)
{
    const enum decimal_mark mark = preview->dialect.mark;
    if (!mark_is_known(mark))
        return (struct column_marks){.has_ambiguous_thousands = true};
    size_t fractions = 0, three_decimals = 0, others = 0;
    for (size_t row = 0; row < preview_count(preview); row++) {
        const char *text = preview_cell(preview, row, column);
        const enum content content = row_content(preview, preview_row(preview, row), column);
        if (content == CONTENT_NUMBER) {
            const char *sign = strchr(text, sign_of(mark));
            fractions += sign != NULL;
            three_decimals += sign && strlen(sign + 1) == 3;
        } else if (content != CONTENT_BLANK) {
            others += mark_shown_by(text) == other_mark(mark);
        }
    }
    /* Among fractions of three decimals, 1,234 looks like one more of them. */
    return (struct column_marks){.has_fractions = fractions > 0,
                                 .has_ambiguous_thousands =
                                     others > 0 || 2 * three_decimals > fractions};
}

/* True if the bytes before a point or a comma could be the start of a number in its cell. */
static bool follows_digits(const uint8_t *start, const uint8_t *sign, char delimiter)
{
    const uint8_t *at = sign;
    while (at > start && at[-1] != (uint8_t)delimiter && at[-1] != '"' &&
           (at[-1] <= '9' || at[-1] >= 0x80))
        at--;
    const uint8_t before = at > start ? at[-1] : (uint8_t)delimiter;
    /* A comma that is also the delimiter can be in a number only between quotes. */
    if (*sign == (uint8_t)delimiter)
        return before == '"' && at < sign;
    return before == '"' || before == (uint8_t)delimiter;
}

/* A quick test, so that most rows are split only once, by a worker. */
static bool seems_to_have_fraction(struct span text, char sign, char delimiter)
{
    for (const uint8_t *at = text.at; (at = memchr(at, sign, (size_t)(text.end - at))) != NULL;
         at++) {
        const bool precedes_digit =
            at + 1 < text.end && (is_digit(at[1]) || !at[1] || at[1] >= 0x80);
        if (precedes_digit && follows_digits(text.at, at, delimiter))
            return true;
    }
    return false;
}

/* Returns the mark that one number shows, or `current` if it shows none. */
static enum decimal_mark mark_of_number(const char *text, enum decimal_mark current)
{
    const enum decimal_mark shown = mark_shown_by(text);
    if (shown != MARK_EITHER)
        return mark_is_known(shown) ? shown : current;
    return strchr(text, '.') ? MARK_POINT : current == MARK_LIKELY_COMMA ? MARK_COMMA : current;
}

enum decimal_mark detect_decimal_mark(const struct columns *columns, struct splitter *splitter,
                                      const uint8_t *bytes, const struct row *row)
{
    const struct dialect *dialect = &columns->dialect;
    const struct span text = span_of(bytes, row->size);
    const bool may_hold_commas = dialect->delimiter != ',' || row->has_quotes;
    if (!seems_to_have_fraction(text, '.', dialect->delimiter) &&
        !(may_hold_commas && seems_to_have_fraction(text, ',', dialect->delimiter)))
        return dialect->mark;
    if (!fits_width(columns, splitter_read(splitter, dialect, bytes, row)))
        return dialect->mark;
    enum decimal_mark mark = dialect->mark;
    const size_t label = columns->of_part[PART_LABEL];
    for (size_t i = 0; i < feature_count(columns) && !mark_is_known(mark); i++)
        mark = mark_of_number(splitter_cell(splitter, feature_at(columns, i)), mark);
    const char *list = splitter_cell(splitter, columns->of_part[PART_LIST]);
    for (char word[MAX_NUMERAL + 1]; !mark_is_known(mark) && take_listed(&list, word);)
        mark = mark_of_number(word, mark);
    if (!mark_is_known(mark) && has_target(columns))
        mark = mark_of_number(splitter_cell(splitter, label), mark);
    return mark;
}
