/* Tells apart the title rows, the header and the records among the first rows of a CSV file. */
#include <math.h>

#include "base/words.h"
#include "formats/arrays/csv/preview.h"
#include "formats/arrays/schema/role_names.h"

#define NO_ROW SIZE_MAX

enum {
    MAX_TITLES = 64,
    MIN_COUNTER_LENGTH = 5,
    MIN_UNLIKELY_COUNTER_LENGTH = 10,
    FIRST_YEAR = 1900,
    LAST_YEAR = 2100,
};

struct row_summary {
    size_t contents[CONTENTS];
    size_t filled;
    bool has_known_name;
};

static struct row_summary summarise_row(const struct csv_preview *preview, size_t index)
{
    const struct preview_row *row = preview_row(preview, index);
    struct row_summary summary = {0};
    for (size_t column = 0; column < row->width; column++) {
        const char *text = row_cell(preview, row, column);
        const enum content content = row_content(preview, row, column);
        summary.contents[content]++;
        summary.filled += *text != '\0';
        summary.has_known_name |= content == CONTENT_TEXT &&
                                  (label_hint(text) == CLEAR_LABEL ||
                                   is_one_of_any_case(text, WORDS("id", "path", "filename",
                                                                  "pixels", "target", "usage")));
    }
    return summary;
}

static bool rows_are_equal(const struct csv_preview *preview, const struct preview_row *a,
                           const struct preview_row *b)
{
    size_t column = 0;
    while (column < a->width &&
           strcmp(row_cell(preview, a, column), row_cell(preview, b, column)) == 0)
        column++;
    return column == a->width && a->width == b->width;
}

/* True if a text in the row recurs in its column, which a column name would not. */
static bool has_recurring_text(const struct csv_preview *preview, size_t index)
{
    const struct preview_row *row = preview_row(preview, index);
    for (size_t i = index + 1; i < preview_count(preview); i++) {
        if (rows_are_equal(preview, row, preview_row(preview, i)))
            continue;
        for (size_t column = 0; column < min_u64(row->width, preview_row(preview, i)->width);
             column++) {
            if (row_content(preview, row, column) == CONTENT_TEXT &&
                strcmp(row_cell(preview, row, column), preview_cell(preview, i, column)) == 0)
                return true;
        }
    }
    return false;
}

/* Returns how many numbers a row has if they count up by one, and otherwise 0. */
static size_t counter_length(const struct csv_preview *preview, size_t index, double *first)
{
    size_t length = 0;
    for (size_t column = 0; column < preview_row(preview, index)->width; column++) {
        const double number = preview_number(preview, index, column);
        if (isnan(number))
            continue;
        *first = length == 0 ? number : *first;
        if (number != *first + (double)length++ ||
            strpbrk(preview_cell(preview, index, column), ".,"))
            return 0;
    }
    return length;
}

static bool is_year(double number)
{
    return number >= FIRST_YEAR && number <= LAST_YEAR;
}

/* True if the row is exactly what pandas writes above unnamed columns: 0,1,2 and so on, after an
 * empty cell if it saves the index too. Such a row is a record if most other rows count up too. */
static bool is_header_of_pandas(const struct csv_preview *preview)
{
    const size_t width = preview_row(preview, 0)->width;
    const size_t first = !*preview_cell(preview, 0, 0);
    for (size_t column = first; column < width; column++) {
        int64_t number;
        if (!read_identifier(preview_cell(preview, 0, column), &number) ||
            number != (int64_t)(column - first))
            return false;
    }
    size_t counters = 0;
    for (size_t i = 1; i < preview_count(preview); i++)
        counters += counter_length(preview, i, &(double){0}) == width;
    return width >= first + 2 && 4 * counters < 3 * (preview_count(preview) - 1);
}

/* True if the row is a header of numbers. pandas numbers the columns of an array from 0, and
 * statistical tables have a column for each year. */
static bool is_numbered_header(const struct csv_preview *preview, size_t index)
{
    double first = 0;
    const size_t length = counter_length(preview, index, &first);
    if (length < 2 || index + 1 == preview_count(preview) ||
        counter_length(preview, index + 1, &(double){0}) >= length)
        return false;
    size_t fractions = 0;
    size_t years = 0;
    for (size_t column = 0; column < preview->width; column++) {
        if (row_content(preview, preview_row(preview, index), column) != CONTENT_NUMBER)
            continue;
        fractions += strpbrk(preview_cell(preview, index + 1, column), ".,") != NULL;
        years += is_year(preview_number(preview, index + 1, column));
    }
    if (is_year(first))
        return 2 * years < length;
    return first == 0 && (length >= MIN_COUNTER_LENGTH || 2 * fractions > length);
}

static bool looks_like_header(const struct csv_preview *preview, size_t index,
                              const struct row_summary *summary)
{
    if (summary->contents[CONTENT_FILE] || summary->contents[CONTENT_LIST])
        return false;
    if ((index == 0 && is_header_of_pandas(preview)) || is_numbered_header(preview, index))
        return true;
    const struct preview_row *row = preview_row(preview, index);
    size_t misplaced = 0;
    for (size_t column = 0; column < row->width; column++) {
        const enum content below = row_content(preview, row, column) == CONTENT_TEXT
                                       ? column_content(preview, column, preview_count(preview) / 2)
                                       : CONTENT_TEXT;
        misplaced += below != CONTENT_TEXT && below != CONTENT_BLANK;
    }
    const size_t numbers = summary->contents[CONTENT_NUMBER];
    if (misplaced > numbers)
        return true;
    return summary->contents[CONTENT_TEXT] > 0 && (numbers == 0 || summary->has_known_name) &&
           !has_recurring_text(preview, index);
}

static bool holds_only_text(const struct csv_preview *preview)
{
    const struct row_summary last = summarise_row(preview, preview_count(preview) - 1);
    return last.contents[CONTENT_TEXT] + last.contents[CONTENT_BLANK] >= preview->width;
}

/* Among the rows above the first clear record, picks the fullest that could be a header. */
static size_t choose_header(const struct csv_preview *preview)
{
    size_t best = NO_ROW;
    size_t best_rating = 0;
    for (size_t i = 0; i < min_u64(preview_count(preview), MAX_TITLES); i++) {
        const struct row_summary summary = summarise_row(preview, i);
        const bool fits = preview_row(preview, i)->width == preview->width;
        /* Rows of export details have two cells, a name and a value, so a record needs three. */
        const bool is_full = fits && summary.filled >= min_u64(preview->width, 3);
        if (!looks_like_header(preview, i, &summary)) {
            if (is_full || summary.contents[CONTENT_FILE] || summary.contents[CONTENT_LIST])
                break;
            continue;
        }
        const size_t rating = 2 * summary.filled + fits + (summary.has_known_name ? 2 : 0);
        const bool is_title =
            summary.filled == 1 && preview->width > (fits ? 2 : 1) && !summary.has_known_name;
        if (rating > best_rating && !is_title) {
            best = i;
            best_rating = rating;
        }
        /* If the records are all text too, stop before one of them is taken for a better header. */
        if (best != NO_ROW && is_full && holds_only_text(preview))
            break;
    }
    return best;
}

static size_t count_titles(const struct csv_preview *preview)
{
    size_t count = 0;
    for (; preview->width > 1 && count + 1 < min_u64(preview_count(preview), MAX_TITLES); count++) {
        const struct row_summary summary = summarise_row(preview, count);
        if (summary.filled != 1 || summary.contents[CONTENT_TEXT] != 1)
            break;
    }
    return count;
}

static bool is_padding(const struct csv_preview *preview, size_t column, size_t first)
{
    size_t filled = 0;
    for (size_t i = first; i < preview_count(preview); i++)
        filled += *preview_cell(preview, i, column) != '\0';
    return !*column_name(preview, column) && 10 * filled <= preview_count(preview) - first &&
           filled <= 1;
}

static void choose_width(struct csv_preview *preview, size_t first)
{
    const size_t usual = preview->width;
    const size_t named = preview->has_header ? preview->header.width : usual;
    preview->padded_width = max_u64(usual, named);
    preview->width = preview->padded_width;
    while (preview->width > 1 && is_padding(preview, preview->width - 1, first))
        preview->width--;
    if (preview->width <= named)
        return;
    /* Only if most rows are longer does the header lack a name. Otherwise those rows are bad. */
    size_t longer = 0;
    for (size_t i = first; i < preview_count(preview); i++)
        longer += preview_row(preview, i)->width == usual;
    preview->lacks_first_name =
        preview->width == named + 1 && 4 * longer >= 3 * (preview_count(preview) - first);
    if (!preview->lacks_first_name)
        preview->width = preview->padded_width = named;
}

/* Among a few columns of small whole numbers, a record may well be 0,1,2. */
static bool may_be_a_record(const struct csv_preview *preview, size_t header)
{
    bool is_whole = preview->width < MIN_UNLIKELY_COUNTER_LENGTH;
    for (size_t i = header; is_whole && i < preview_count(preview); i++) {
        for (size_t column = 0; column < preview_row(preview, i)->width; column++)
            is_whole &= !strpbrk(preview_cell(preview, i, column), ".,");
    }
    return is_whole;
}

void preview_find_header(struct csv_preview *preview)
{
    const size_t header = choose_header(preview);
    preview->has_header = header != NO_ROW;
    preview->titles = preview->has_header ? header : count_titles(preview);
    if (preview->has_header) {
        preview->header = *preview_row(preview, header);
        preview->header_is_numbers = summarise_row(preview, header).contents[CONTENT_TEXT] == 0;
        preview->header_may_recur = preview->header_is_numbers && may_be_a_record(preview, header);
    }
    const size_t first = preview->titles + preview->has_header;
    preview->body_start = first ? preview_row(preview, first - 1)->end : preview->bom_size;
    preview->body_line = first ? preview_row(preview, first - 1)->next_line : 1;
    choose_width(preview, first);

    size_t kept = 0;
    for (size_t i = first; i < preview_count(preview); i++) {
        const struct preview_row *row = preview_row(preview, i);
        if (row->width < preview->width || row->width > preview->padded_width)
            preview->wrong_width_rows++;
        else if (!preview->has_header || preview->header_may_recur ||
                 !rows_are_equal(preview, row, &preview->header))
            *preview_row(preview, kept++) = *row;
    }
    preview->rows.size = kept * sizeof(struct preview_row);
}
