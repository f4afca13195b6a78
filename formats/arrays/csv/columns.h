/* What each column of a table is for. */
#ifndef FORMATS_ARRAYS_CSV_COLUMNS_H
#define FORMATS_ARRAYS_CSV_COLUMNS_H

#include "formats/arrays/csv/locator.h"
#include "formats/arrays/csv/preview.h"

#define NO_COLUMN SIZE_MAX

/* The parts that one column plays alone. */
enum part {
    PART_LABEL,
    PART_ID,
    PART_SPLIT,
    PART_PATH, /* Of a manifest. */
    PART_LIST, /* All of a record's numbers in one cell, as in FER2013. */
    PARTS,
};

/* Starts as zeros. */
struct columns {
    struct dialect dialect;
    size_t width, padded_width;
    bool has_header, lacks_first_name;
    uint64_t header_line;
    bool is_ascii; /* In its first rows. */
    uint64_t
        foreign_line;    /* If no encoding is named: the first of those that is not UTF-8, or 0. */
    struct buffer names; /* Strings. Without a header they are the indices. */
    struct buffer contents; /* A byte for each: what its first rows hold. */
    struct buffer doubts;   /* A byte for each: true if 1,234 in it is not taken for thousands. */
    bool is_all_numbers;    /* No column holds text, apart from those that play a part. */

    size_t of_part[PARTS];    /* Or NO_COLUMN. */
    struct buffer features;   /* Of size_t. */
    bool has_pixels;          /* In the features or the list. */
    bool first_rows_say_mean; /* A word such as Average is a value in the first rows. */
    size_t list_size;
    struct anchor anchor;
    struct buffer
        first_row_measures; /* The moments of each measure in the first rows; see totals.c. */

    struct schema schema;
    size_t field_of_part[PARTS], feature_field; /* Or NO_FIELD. */
};

/* Gives the columns their parts, by the options, their names and their first rows. */
bool columns_assign(struct columns *columns, const struct csv_preview *preview,
                    const struct opening *opening, struct buffer *scoped_findings,
                    struct error *err);
/* Comes next. Makes the schema, and remarks on the columns that it leaves out. */
bool columns_make_schema(struct columns *columns, const struct csv_preview *preview,
                         const struct opening *opening, struct buffer *scoped_findings,
                         struct error *err);
void columns_free(struct columns *columns);

static inline const char *name_of(const struct columns *columns, size_t column)
{
    return strings_get(&columns->names, column);
}

static inline enum content content_in(const struct columns *columns, size_t column)
{
    return columns->contents.data[column];
}

static inline size_t feature_count(const struct columns *columns)
{
    return BUFFER_COUNT(&columns->features, size_t);
}

static inline size_t feature_at(const struct columns *columns, size_t index)
{
    return BUFFER_ITEMS(&columns->features, size_t)[index];
}

static inline bool has_part(const struct columns *columns, enum part part)
{
    return columns->of_part[part] != NO_COLUMN;
}

/* True if the label's column holds measurements and no classes. */
static inline bool has_target(const struct columns *columns)
{
    const size_t field = columns->field_of_part[PART_LABEL];
    return field != NO_FIELD && field_at(&columns->schema, field)->role == ROLE_TARGET;
}

static inline bool fits_width(const struct columns *columns, size_t width)
{
    return width >= columns->width && width <= columns->padded_width;
}

bool plays_a_part(const struct columns *columns, size_t column);
/* Whether it is an index that pandas or R saved. */
bool is_saved_index(const struct columns *columns, size_t column);

#endif
