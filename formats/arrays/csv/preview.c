#include "formats/arrays/csv/preview.h"

#include "base/digest.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/codecs/image.h"

enum {
    TRIAL_ROWS = 50,
    MAX_ROWS = 1000, /* The dialect and the first guess at the types come from this many rows. */
    MAX_CELLS = 3 * MAX_COLUMNS,
};

/* A quick test for most words, dates and names of files. None of them starts with a number. */
static bool is_plainly_no_number(const char *text, const char *after_digits)
{
    const char next = *after_digits;
    const char letter = (char)(next | 0x20);
    const bool is_letter = letter >= 'a' && letter <= 'z';
    if (after_digits > text)
        return is_letter ? letter != 'e' : next == '-' || next == ':' || next == '/' || next == '_';
    /* These are the first two letters of NA, N/A, NaN, None, null, inf, true and false. */
    const char second = (char)(text[1] | 0x20);
    return is_letter &&
           !(letter == 'n' && (second == 'a' || second == '/' || second == 'o' || second == 'u')) &&
           !(letter == 'i' && second == 'n') && !(letter == 't' && second == 'r') &&
           !(letter == 'f' && second == 'a');
}

static bool names_image(const char *text, struct known_extensions *known)
{
    const char *dot = strrchr(text, '.');
    uint64_t extension = 0;
    for (size_t i = 1; dot && dot[i]; i++) {
        if (i > sizeof extension || dot[i] == ' ')
            return false;
        extension = extension << 8 | (uint8_t)dot[i];
    }
    if (extension == 0 || (is_digit(dot[1]) && is_digit(dot[2])))
        return false;
    const size_t slot = scramble(extension) % COUNT_OF(known->extensions);
    if (known->extensions[slot] != extension) {
        known->extensions[slot] = extension;
        known->is_image[slot] = image_name_class(dot) != NOT_AN_IMAGE_NAME;
    }
    return known->is_image[slot];
}

enum content content_of(const char *text, enum decimal_mark mark)
{
    return content_among(text, mark, &(struct known_extensions){0});
}

enum content content_among(const char *text, enum decimal_mark mark, struct known_extensions *known)
{
    const char *after_digits = text;
    while (is_digit(*after_digits))
        after_digits++;
    if (!*after_digits)
        return *text ? CONTENT_NUMBER : CONTENT_BLANK;
    if (is_plainly_no_number(text, after_digits))
        return names_image(text, known) ? CONTENT_FILE : CONTENT_TEXT;
    double number;
    const enum numeral numeral = read_numeral(text, mark, &number);
    if (numeral != NUMERAL_TEXT)
        return numeral == NUMERAL_BLANK ? CONTENT_BLANK : CONTENT_NUMBER;
    if (names_image(text, known))
        return CONTENT_FILE;
    size_t listed = 0;
    while (listed < MIN_LIST_LENGTH && read_listed(&text, mark, &number) && !isnan(number))
        listed++;
    return listed == MIN_LIST_LENGTH ? CONTENT_LIST : CONTENT_TEXT;
}

/* Returns the most common width. In a tie, the greater one wins. */
static size_t usual_width(const struct csv_preview *preview)
{
    size_t best = 0;
    size_t best_count = 0;
    for (size_t i = 0; i < preview_count(preview); i++) {
        const size_t width = preview_row(preview, i)->width;
        size_t count = 0;
        for (size_t j = i; width != best && j < preview_count(preview); j++)
            count += preview_row(preview, j)->width == width;
        if (count > best_count || (count == best_count && width > best)) {
            best = width;
            best_count = count;
        }
    }
    return best;
}

static void read_rows(struct csv_preview *preview, struct span head, bool is_whole, size_t limit)
{
    struct splitter *cells = &preview->cells;
    splitter_clear(cells);
    preview->rows.size = preview->undecoded_rows = preview->invalid_line = 0;
    uint64_t line = 1;
    struct row row;
    for (size_t at = preview->bom_size; at < span_size(head) && preview_count(preview) < limit &&
                                        splitter_count(cells) < MAX_CELLS;
         at += row.whole_size, line += row.lines) {
        cut_row(&preview->dialect, (struct span){head.at + at, head.end}, true, &row);
        if (!is_whole && row.size == row.whole_size)
            break;
        if (row.is_blank)
            continue;
        struct preview_row kept = {.start = at,
                                   .end = at + row.whole_size,
                                   .line = line,
                                   .next_line = line + row.lines,
                                   .first_cell = splitter_count(cells)};
        struct span text;
        const bool is_decoded =
            splitter_decode(cells, &preview->dialect, head.at + at, &row, &text);
        if (is_decoded && !row.is_unclosed && row.size <= MAX_ROW)
            kept.width = splitter_split(cells, &preview->dialect, text, &row);
        preview->undecoded_rows += !is_decoded;
        if (!preview->invalid_line &&
            (!is_decoded || utf8_prefix_size(text.at, span_size(text)) < span_size(text)))
            preview->invalid_line = line;
        kept.width = kept.width > MAX_COLUMNS ? 0 : kept.width;
        buffer_append(&preview->rows, &kept, sizeof kept);
    }
    preview->width = usual_width(preview);
}

/* Rates the delimiter by how many rows have the same width. Rows count for more if their cells are
 * numbers, which tells 1,5;2,5 from 1,5,2,5, and if the first row is among them. */
static double rate_delimiter(const struct csv_preview *preview)
{
    double rating = 0;
    for (size_t i = 0; preview->width > 1 && i < preview_count(preview); i++) {
        if (preview_row(preview, i)->width != preview->width)
            continue;
        size_t numbers = 0;
        for (size_t column = 0; column < preview->width; column++)
            numbers += content_of(preview_cell(preview, i, column), MARK_UNKNOWN) == CONTENT_NUMBER;
        /* Prose has spaces too, so a space counts only between numbers. */
        if (preview->dialect.delimiter != ' ' || 2 * numbers >= preview->width)
            rating += 1 + (double)numbers / (double)preview->width;
    }
    if (preview->dialect.delimiter == ' ' &&
        (rating < (double)preview_count(preview) || preview_row(preview, 0)->width < 2))
        return 0;
    return rating > 0 && preview_row(preview, 0)->width == preview->width ? 2 * rating : rating;
}

static double try_dialect(struct csv_preview *preview, struct span head, bool is_whole)
{
    read_rows(preview, head, is_whole, TRIAL_ROWS);
    return preview_count(preview) ? rate_delimiter(preview) : 0;
}

/* Rates `|` both ways: as always a delimiter, and as possibly the second byte of a character. */
static double try_bars(struct csv_preview *preview, struct span head, bool is_whole)
{
    const double plain_rating = try_dialect(preview, head, is_whole);
    if (encoding_is_named(&preview->dialect.encoding))
        return plain_rating;
    preview->dialect.rejoined_width = ANY_WIDTH;
    const double rating =
        preview->invalid_line ? try_dialect(preview, head, is_whole) : plain_rating;
    preview->dialect.rejoined_width = rating >= plain_rating ? preview->width : 0;
    return fmax(rating, plain_rating);
}

static bool most_rows_start_with_a_file(struct csv_preview *preview, struct span head,
                                        bool is_whole)
{
    read_rows(preview, head, is_whole, TRIAL_ROWS);
    size_t files = 0;
    for (size_t i = 0; i < preview_count(preview); i++)
        files += content_of(preview_cell(preview, i, 0), MARK_UNKNOWN) == CONTENT_FILE;
    return 2 * files > preview_count(preview);
}

/* Recognises the lines of "path label" that Caffe and many training scripts read. A path that
 * several numbers follow is the first column of an ordinary table. */
static void try_path_list(struct csv_preview *preview, struct span head, bool is_whole)
{
    const struct dialect other = preview->dialect;
    if (other.delimiter == ' ' && most_rows_start_with_a_file(preview, head, is_whole) &&
        preview->width > 2)
        return;
    preview->dialect = (struct dialect){other.encoding, ' ', .is_path_list = true};
    if (!most_rows_start_with_a_file(preview, head, is_whole))
        preview->dialect = other;
}

static void choose_delimiter(struct csv_preview *preview, struct span head, bool is_whole)
{
    struct dialect best = preview->dialect;
    best.delimiter = ',';
    double best_rating = 0;
    for (const char *candidate = "\t,;| "; *candidate; candidate++) {
        if (!memchr(head.at, *candidate, span_size(head)) || (*candidate == ' ' && best_rating > 0))
            continue;
        preview->dialect.delimiter = *candidate;
        preview->dialect.rejoined_width = 0;
        const double rating = (*candidate == '|' ? try_bars : try_dialect)(preview, head, is_whole);
        if (rating > best_rating) {
            best = preview->dialect;
            best_rating = rating;
        }
    }
    preview->dialect = best;
    if (best_rating == 0 || best.delimiter == ' ')
        try_path_list(preview, head, is_whole);
}

/* Chooses the decimal mark by counting the numbers that are valid with only one of the two. */
static void choose_mark(struct csv_preview *preview)
{
    size_t points = 0;
    size_t commas = 0;
    const char *doubtful = NULL;
    for (size_t i = 0; i < splitter_count(&preview->cells); i++) {
        const char *text = splitter_cell(&preview->cells, i);
        const enum decimal_mark shown = mark_shown_by(text);
        points += shown == MARK_POINT;
        commas += shown == MARK_COMMA;
        doubtful = !doubtful && shown == MARK_EITHER ? text : doubtful;
    }
    struct dialect *dialect = &preview->dialect;
    if (points || commas)
        dialect->mark = commas > points ? MARK_COMMA : MARK_POINT;
    else
        dialect->mark = dialect->delimiter == ';' ? MARK_LIKELY_COMMA : MARK_UNKNOWN;
    preview->doubtful_number = dialect->mark == MARK_LIKELY_COMMA ? doubtful : NULL;
}

bool preview_read(struct csv_preview *preview, struct span head, bool is_whole,
                  const struct text_encoding *encoding, struct error *err)
{
    preview->dialect.encoding = encoding_of_text(head, encoding, &preview->bom_size);
    preview->is_ascii = bytes_are_ascii(head.at, span_size(head));
    choose_delimiter(preview, head, is_whole);
    read_rows(preview, head, is_whole, MAX_ROWS);
    choose_mark(preview);
    const size_t count = splitter_count(&preview->cells);
    uint8_t *contents = buffer_reuse(&preview->contents, count + 1);
    struct known_extensions known = {0};
    for (size_t i = 0; contents && i < count; i++)
        contents[i] = (uint8_t)content_among(splitter_cell(&preview->cells, i),
                                             preview->dialect.mark, &known);
    return splitter_is_sound(&preview->cells, err) &&
           ((contents && !preview->rows.failed) || fail_memory(err));
}

void preview_free(struct csv_preview *preview)
{
    splitter_free(&preview->cells);
    buffer_free(&preview->contents);
    buffer_free(&preview->rows);
}

double preview_number(const struct csv_preview *preview, size_t row, size_t column)
{
    double number;
    read_numeral(preview_cell(preview, row, column), preview->dialect.mark, &number);
    return number;
}

enum content column_content(const struct csv_preview *preview, size_t column, size_t first)
{
    size_t counts[CONTENTS] = {0};
    for (size_t i = first; i < preview_count(preview); i++) {
        if (preview_row(preview, i)->width >= preview->width)
            counts[row_content(preview, preview_row(preview, i), column)]++;
    }
    const size_t others = counts[CONTENT_LIST] + counts[CONTENT_FILE] + counts[CONTENT_TEXT];
    const size_t filled = counts[CONTENT_NUMBER] + others;
    if (filled == 0)
        return CONTENT_BLANK;
    if (are_few_bad_cells(others, filled))
        return CONTENT_NUMBER;
    return 2 * counts[CONTENT_LIST] >= filled   ? CONTENT_LIST
           : 2 * counts[CONTENT_FILE] >= filled ? CONTENT_FILE
                                                : CONTENT_TEXT;
}

const char *column_name(const struct csv_preview *preview, size_t column)
{
    if (!preview->has_header || (preview->lacks_first_name && column == 0))
        return "";
    const char *name = row_cell(preview, &preview->header, column - preview->lacks_first_name);
    /* numpy.savetxt writes its header as a comment. */
    return column == 0 && strncmp(name, "# ", 2) == 0 ? name + 2 : name;
}
