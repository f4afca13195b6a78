/* Decides whether a table's decimal mark is the point or the comma. */
#ifndef FORMATS_ARRAYS_CSV_MARKS_H
#define FORMATS_ARRAYS_CSV_MARKS_H

#include "formats/arrays/csv/columns.h"

/* The decimal marks in a column's first rows. */
struct column_marks {
    bool is_mixed; /* It holds numbers, some with each decimal mark. */
    /* The other mark may be a decimal mark in it too, so 1,234 beside 0.5 is ambiguous. */
    bool has_ambiguous_thousands;
};

struct column_marks count_marks(const struct csv_preview *preview, size_t column);

static inline bool mark_is_known(enum decimal_mark mark)
{
    return mark == MARK_POINT || mark == MARK_COMMA;
}

/* Pixels and classes are whole numbers, so the mark does not matter to them. */
static inline bool may_hold_fractions(const struct columns *columns)
{
    return has_target(columns) ||
           (!columns->has_pixels && (feature_count(columns) > 0 || has_part(columns, PART_LIST)));
}

/* Call it while the table's mark is unknown. Returns the mark of the row's first fraction, or else
 * the dialect's mark. */
enum decimal_mark detect_decimal_mark(const struct columns *columns, struct splitter *splitter,
                                      const uint8_t *bytes, const struct row *row);

/* True if the text has the opposite mark to `mark`, as a thousands separator or a decimal mark. */
bool may_have_other_mark(const char *text, enum decimal_mark mark);

#endif
