/* Decides from the counts of its cells whether a column holds numbers, lists, files or text. */
#include "formats/arrays/csv/columns.h"

enum {
    /* A column of numbers and no more words than this has marks of failure, such as ? or ERR. */
    MAX_MARKS_OF_FAILURE = 2,
};

uint64_t filled_count(const struct chooser *chooser, size_t column)
{
    return chooser->counts.rows - chooser->counts.columns[column].contents[CONTENT_BLANK];
}

uint64_t number_count(const struct chooser *chooser, size_t column)
{
    const uint64_t *contents = chooser->counts.columns[column].contents;
    return filled_count(chooser, column) - contents[CONTENT_LIST] - contents[CONTENT_FILE] -
           contents[CONTENT_TEXT];
}

static bool may_be_label(const struct chooser *chooser, size_t column)
{
    const struct columns *columns = chooser->columns;
    return chooser->options->label ? column == columns->of_part[PART_LABEL]
                                   : label_hint(name_of(columns, column)) != NOT_A_LABEL;
}

/* Returns CONTENTS if the column has both numbers and words, and many of each. */
static enum content clear_content(const struct chooser *chooser, size_t column)
{
    const uint64_t *contents = chooser->counts.columns[column].contents;
    const uint64_t filled = filled_count(chooser, column);
    const uint64_t numbers = number_count(chooser, column);
    const uint64_t others = filled - numbers;
    if (filled == 0)
        return CONTENT_BLANK;
    if (are_few_bad_cells(others, filled))
        return CONTENT_NUMBER;
    if (2 * chooser->list_sizes[column].cells >= filled)
        return CONTENT_LIST;
    if (2 * contents[CONTENT_FILE] >= filled)
        return CONTENT_FILE;
    return 10 * numbers < filled || 2 * contents[CONTENT_LIST] >= filled ? CONTENT_TEXT : CONTENTS;
}

/* The majority decides, and a doubt counts for numbers, because their reading fails aloud where
 * text would pass unchecked. Beside columns of text, though, a column of many different words and
 * numbers holds codes, as the Titanic's ticket numbers do. */
static bool is_numbers(const struct chooser *chooser, size_t column, bool is_beside_text)
{
    const uint64_t filled = filled_count(chooser, column);
    const uint64_t numbers = number_count(chooser, column);
    const int words = count_bits(chooser->counts.columns[column].word_bits);
    const bool is_label = may_be_label(chooser, column);
    if (is_label && chooser->options->class_names)
        return false;
    if (is_beside_text && !is_label)
        return words <= FEW_WORDS && 2 * numbers >= filled;
    return 3 * numbers >= filled || words <= MAX_MARKS_OF_FAILURE;
}

bool choose_contents(struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    uint8_t *contents = buffer_reuse(&columns->contents, columns->width);
    if (!contents)
        return false;
    bool has_text = false;
    for (size_t column = 0; column < columns->width; column++) {
        contents[column] = (uint8_t)clear_content(chooser, column);
        has_text |= contents[column] == CONTENT_TEXT && !may_be_label(chooser, column) &&
                    column != columns->of_part[PART_ID];
    }
    for (size_t column = 0; column < columns->width; column++) {
        if (contents[column] == CONTENTS)
            contents[column] =
                is_numbers(chooser, column, has_text) ? CONTENT_NUMBER : CONTENT_TEXT;
    }
    return true;
}
