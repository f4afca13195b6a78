/* Tells a sample's titles, its header and its records apart. */
#include <math.h>

#include "base/words.h"
#include "formats/arrays/csv/sample.h"
#include "formats/arrays/schema/role_names.h"

#define NO_ROW SIZE_MAX

enum {
    MAX_TITLES = 64,
    SHORTEST_SURE_COUNTER = 5,
    FIRST_YEAR = 1900,
    LAST_YEAR = 2100,
};

struct makeup {
    size_t contents[CONTENTS];
    size_t filled;
    bool has_known_name;
};

static struct makeup makeup_of(const struct table_sample *sample, size_t index)
{
    const struct sample_row *row = sample_row(sample, index);
    struct makeup makeup = {0};
    for (size_t column = 0; column < row->width; column++) {
        const char *text = row_cell(sample, row, column);
        const enum content content = row_content(sample, row, column);
        makeup.contents[content]++;
        makeup.filled += *text != '\0';
        makeup.has_known_name |= content == CONTENT_TEXT &&
                                 (label_hint(text) == CLEAR_LABEL ||
                                  is_one_of_any_case(text, WORDS("id", "path", "filename", "pixels",
                                                                 "target", "usage")));
    }
    return makeup;
}

static bool rows_are_equal(const struct table_sample *sample, const struct sample_row *a,
                           const struct sample_row *b)
{
    size_t column = 0;
    while (column < a->width &&
           strcmp(row_cell(sample, a, column), row_cell(sample, b, column)) == 0)
        column++;
    return column == a->width && a->width == b->width;
}

/* A name does not come again as a value of its column. */
static bool has_recurring_text(const struct table_sample *sample, size_t index)
{
    const struct sample_row *row = sample_row(sample, index);
    for (size_t i = index + 1; i < sample_count(sample); i++) {
        if (rows_are_equal(sample, row, sample_row(sample, i)))
            continue;
        for (size_t column = 0; column < min_u64(row->width, sample_row(sample, i)->width);
             column++) {
            if (row_content(sample, row, column) == CONTENT_TEXT &&
                strcmp(row_cell(sample, row, column), sample_cell(sample, i, column)) == 0)
                return true;
        }
    }
    return false;
}

/* How many numbers a row has if each is one more than the last, and otherwise 0. */
static size_t counter_length(const struct table_sample *sample, size_t index, double *first)
{
    size_t length = 0;
    for (size_t column = 0; column < sample_row(sample, index)->width; column++) {
        const double number = sample_number(sample, index, column);
        if (isnan(number))
            continue;
        *first = length == 0 ? number : *first;
        if (number != *first + (double)length++ ||
            strpbrk(sample_cell(sample, index, column), ".,"))
            return 0;
    }
    return length;
}

static bool is_year(double number)
{
    return number >= FIRST_YEAR && number <= LAST_YEAR;
}

/* pandas numbers the columns of an array from 0, and statistics have a column for each year. */
static bool numbers_columns(const struct table_sample *sample, size_t index)
{
    double first = 0;
    const size_t length = counter_length(sample, index, &first);
    if (length < 2 || index + 1 == sample_count(sample) ||
        counter_length(sample, index + 1, &(double){0}) >= length)
        return false;
    size_t fractions = 0;
    size_t years = 0;
    for (size_t column = 0; column < sample->width; column++) {
        if (row_content(sample, sample_row(sample, index), column) != CONTENT_NUMBER)
            continue;
        fractions += strpbrk(sample_cell(sample, index + 1, column), ".,") != NULL;
        years += is_year(sample_number(sample, index + 1, column));
    }
    if (is_year(first))
        return 2 * years < length;
    return first == 0 && (length >= SHORTEST_SURE_COUNTER || 2 * fractions > length);
}

static bool looks_like_header(const struct table_sample *sample, size_t index,
                              const struct makeup *makeup)
{
    if (makeup->contents[CONTENT_FILE] || makeup->contents[CONTENT_LIST])
        return false;
    if (numbers_columns(sample, index))
        return true;
    const struct sample_row *row = sample_row(sample, index);
    size_t misplaced = 0;
    for (size_t column = 0; column < row->width; column++) {
        const enum content below = row_content(sample, row, column) == CONTENT_TEXT
                                       ? column_content(sample, column, sample_count(sample) / 2)
                                       : CONTENT_TEXT;
        misplaced += below != CONTENT_TEXT && below != CONTENT_BLANK;
    }
    const size_t numbers = makeup->contents[CONTENT_NUMBER];
    if (misplaced > numbers)
        return true;
    return makeup->contents[CONTENT_TEXT] > 0 && (numbers == 0 || makeup->has_known_name) &&
           !has_recurring_text(sample, index);
}

static bool holds_only_text(const struct table_sample *sample)
{
    const struct makeup last = makeup_of(sample, sample_count(sample) - 1);
    return last.contents[CONTENT_TEXT] + last.contents[CONTENT_BLANK] >= sample->width;
}

/* Of the rows above the first plain record, the fullest that could be a header. */
static size_t choose_header(const struct table_sample *sample)
{
    size_t best = NO_ROW;
    size_t best_rating = 0;
    for (size_t i = 0; i < min_u64(sample_count(sample), MAX_TITLES); i++) {
        const struct makeup makeup = makeup_of(sample, i);
        const bool fits = sample_row(sample, i)->width == sample->width;
        /* Details of an export come as a name and a value. */
        const bool is_full = fits && makeup.filled >= min_u64(sample->width, 3);
        if (!looks_like_header(sample, i, &makeup)) {
            if (is_full || makeup.contents[CONTENT_FILE] || makeup.contents[CONTENT_LIST])
                break;
            continue;
        }
        const size_t rating = 2 * makeup.filled + fits + (makeup.has_known_name ? 2 : 0);
        const bool is_title =
            makeup.filled == 1 && sample->width > (fits ? 2 : 1) && !makeup.has_known_name;
        if (rating > best_rating && !is_title) {
            best = i;
            best_rating = rating;
        }
        /* Where records are text too, any of them could pass for a better header. */
        if (best != NO_ROW && is_full && holds_only_text(sample))
            break;
    }
    return best;
}

static size_t count_titles(const struct table_sample *sample)
{
    size_t count = 0;
    for (; sample->width > 1 && count + 1 < min_u64(sample_count(sample), MAX_TITLES); count++) {
        const struct makeup makeup = makeup_of(sample, count);
        if (makeup.filled != 1 || makeup.contents[CONTENT_TEXT] != 1)
            break;
    }
    return count;
}

static bool is_padding(const struct table_sample *sample, size_t column, size_t first)
{
    size_t filled = 0;
    for (size_t i = first; i < sample_count(sample); i++)
        filled += *sample_cell(sample, i, column) != '\0';
    return !*column_name(sample, column) && 10 * filled <= sample_count(sample) - first &&
           filled <= 1;
}

static void settle_width(struct table_sample *sample, size_t first)
{
    const size_t usual = sample->width;
    const size_t named = sample->has_header ? sample->header.width : usual;
    sample->padded_width = max_u64(usual, named);
    sample->width = sample->padded_width;
    while (sample->width > 1 && is_padding(sample, sample->width - 1, first))
        sample->width--;
    if (sample->width <= named)
        return;
    /* One long row among a few is only a bad row. */
    size_t longer = 0;
    for (size_t i = first; i < sample_count(sample); i++)
        longer += sample_row(sample, i)->width == usual;
    sample->lacks_first_name =
        sample->width == named + 1 && 4 * longer >= 3 * (sample_count(sample) - first);
    if (!sample->lacks_first_name)
        sample->width = sample->padded_width = named;
}

void sample_find_header(struct table_sample *sample)
{
    const size_t header = choose_header(sample);
    sample->has_header = header != NO_ROW;
    sample->titles = sample->has_header ? header : count_titles(sample);
    if (sample->has_header) {
        sample->header = *sample_row(sample, header);
        sample->header_is_numbers = makeup_of(sample, header).contents[CONTENT_TEXT] == 0;
    }
    const size_t first = sample->titles + sample->has_header;
    sample->body_start = first ? sample_row(sample, first - 1)->end : sample->bom_size;
    sample->body_line = first ? sample_row(sample, first - 1)->next_line : 1;
    settle_width(sample, first);

    size_t kept = 0;
    for (size_t i = first; i < sample_count(sample); i++) {
        const struct sample_row *row = sample_row(sample, i);
        if (row->width < sample->width || row->width > sample->padded_width)
            sample->misfits++;
        else if (!sample->has_header || !rows_are_equal(sample, row, &sample->header))
            *sample_row(sample, kept++) = *row;
    }
    sample->rows.size = kept * sizeof(struct sample_row);
}
