/* Keeps a table to one decimal mark. */
#ifndef FORMATS_ARRAYS_CSV_MARKS_H
#define FORMATS_ARRAYS_CSV_MARKS_H

#include "formats/arrays/csv/columns.h"

/* What a column's first rows show. */
struct column_marks {
    bool is_mixed; /* It holds numbers, some with each decimal mark. */
    /* The other mark may be a decimal mark in it too, so 1,234 beside 0.5 is ambiguous. */
    bool doubts_thousands;
};

struct column_marks count_marks(const struct csv_preview *preview, size_t column);

static inline bool mark_is_settled(enum decimal_mark mark)
{
    return mark == MARK_POINT || mark == MARK_COMMA;
}

/* Pixels and classes are whole numbers, so the mark does not matter to them. */
static inline bool may_hold_fractions(const struct columns *columns)
{
    return has_target(columns) ||
           (!columns->has_pixels && (feature_count(columns) > 0 || has_part(columns, PART_LIST)));
}

/* For a table whose first rows leave the mark open. Returns the mark with which the row's first
 * fraction is read, or else the table's own. */
enum decimal_mark settle_mark(const struct columns *columns, struct splitter *splitter,
                              const uint8_t *bytes, const struct row *row);

/* True if the text is a number only because the other mark than `mark` may group thousands. */
bool may_have_other_mark(const char *text, enum decimal_mark mark);

#endif
