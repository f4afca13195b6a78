#include "formats/tables/marks.h"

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
    return mark_is_settled(mark) && strchr(text, sign_of(other_mark(mark))) &&
           mark_shown_by(text) == MARK_EITHER;
}

struct column_marks survey_marks(const struct table_sample *sample, size_t column)
{
    const enum decimal_mark mark = sample->dialect.mark;
    if (!mark_is_settled(mark))
        return (struct column_marks){.doubts_thousands = true};
    size_t numbers = 0, fractions = 0, three_decimals = 0, others = 0, texts = 0;
    for (size_t row = 0; row < sample_count(sample); row++) {
        const char *text = sample_cell(sample, row, column);
        const enum content content = row_content(sample, sample_row(sample, row), column);
        if (content == CONTENT_NUMBER) {
            const char *sign = strchr(text, sign_of(mark));
            numbers++;
            fractions += sign != NULL;
            three_decimals += sign && strlen(sign + 1) == 3;
        } else if (content != CONTENT_BLANK) {
            const bool is_other = mark_shown_by(text) == other_mark(mark);
            others += is_other;
            texts += !is_other;
        }
    }
    /* Among fractions of three decimals, 1,234 looks like one more of them. */
    return (struct column_marks){.is_mixed = fractions > 0 && others > 0 &&
                                             10 * texts <= numbers + others + texts,
                                 .doubts_thousands = others > 0 || 2 * three_decimals > fractions};
}

/* A quick test, which spares most rows from being split here as well as by a worker. */
static bool has_sign_before_digit(struct text_bytes text, char sign)
{
    const uint8_t *end = text.bytes + text.size;
    for (const uint8_t *at = text.bytes; (at = memchr(at, sign, (size_t)(end - at))) != NULL;) {
        if (++at < end && (is_digit(*at) || *at == 0 || *at >= 0x80))
            return true;
    }
    return false;
}

/* Returns the mark with which one number is read while the table's is `open`, or else `open`. */
static enum decimal_mark mark_of_number(const char *text, enum decimal_mark open)
{
    const enum decimal_mark shown = mark_shown_by(text);
    if (shown != MARK_EITHER)
        return mark_is_settled(shown) ? shown : open;
    return strchr(text, '.') ? MARK_POINT : open == MARK_LIKELY_COMMA ? MARK_COMMA : open;
}

enum decimal_mark settle_mark(const struct columns *columns, struct splitter *splitter,
                              const uint8_t *bytes, const struct row *row)
{
    const struct dialect *dialect = &columns->dialect;
    const struct text_bytes text = {bytes, row->size};
    const bool may_hold_commas = dialect->delimiter != ',' || row->has_quotes;
    if (!has_sign_before_digit(text, '.') && !(may_hold_commas && has_sign_before_digit(text, ',')))
        return dialect->mark;
    if (!fits_width(columns, splitter_read(splitter, dialect, bytes, row)))
        return dialect->mark;
    enum decimal_mark mark = dialect->mark;
    const size_t label = columns->of_part[PART_LABEL];
    for (size_t i = 0; i < feature_count(columns) && !mark_is_settled(mark); i++)
        mark = mark_of_number(splitter_cell(splitter, feature_at(columns, i)), mark);
    const char *list = splitter_cell(splitter, columns->of_part[PART_LIST]);
    for (char word[LONGEST_NUMERAL + 1]; !mark_is_settled(mark) && take_listed(&list, word);)
        mark = mark_of_number(word, mark);
    if (!mark_is_settled(mark) && label != NO_COLUMN &&
        content_in(columns, label) <= CONTENT_NUMBER)
        mark = mark_of_number(splitter_cell(splitter, label), mark);
    return mark;
}
