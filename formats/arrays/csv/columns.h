/* Decides what each column of a CSV file is used for. */
#ifndef FORMATS_ARRAYS_CSV_COLUMNS_H
#define FORMATS_ARRAYS_CSV_COLUMNS_H

#include "formats/arrays/csv/cell_counts.h"
#include "formats/arrays/csv/locator.h"

#define NO_COLUMN SIZE_MAX

/* The uses that at most one column can have. Other numeric columns may be features. */
enum part {
    PART_LABEL,
    PART_ID,
    PART_SPLIT,
    PART_PATH, /* The image files that a manifest lists. */
    PART_LIST, /* All of a record's numbers in one cell, as in FER2013. */
    PARTS,
};

/* Starts as zeros. */
struct columns {
    struct dialect dialect;
    size_t width, padded_width;
    bool has_header, header_is_numbers, header_may_recur, lacks_first_name;
    uint64_t header_line;
    bool is_ascii; /* The first rows are all ASCII. */
    /* The first line in those rows that is not UTF-8. It is 0 if an encoding is named. */
    uint64_t non_utf8_line;
    struct buffer names;    /* Strings. Without a header they are the indices. */
    struct buffer contents; /* A byte for each column: its `enum content`. */
    struct buffer marks;    /* A struct column_marks for each column. */
    bool is_all_numbers;    /* No column holds text, except those in `of_part`. */

    size_t of_part[PARTS];    /* The column of each part, or NO_COLUMN. */
    struct buffer features;   /* Column indices, as size_t. */
    struct buffer others;     /* The indices of all other columns. */
    bool has_class_columns;   /* Each feature has 0 or 1 for one class. */
    bool has_pixels;          /* The features or the list are pixels. */
    bool first_rows_say_mean; /* A word such as Average is a value in the first rows. */
    size_t list_size;
    struct base_folder base_folder;
    struct buffer first_row_measures; /* Statistics that totals.c needs. */

    struct schema schema;
    size_t field_of_part[PARTS], feature_field; /* Indices in `schema`, or NO_FIELD. */

    /* The values that the choices above depend on, and that the workers therefore count. */
    struct buffer surveys;
    bool counts_pixels;
    size_t named_data; /* The column that --data names, or NO_COLUMN. */

    struct pool_key pool_key;
    struct schema_choice choice;
};

/* Chooses what the columns are. It sees nothing of the rows but their evidence. */
struct chooser {
    struct columns *columns;
    const struct dataset *dataset;
    const struct array_options *options;
    const char *split;
    const struct schema_evidence *evidence;
    struct table_counts counts;
    struct list_size *list_sizes; /* One for each column. */
    struct buffer *notices;

    /* These are NULL unless an input is being opened. */
    const struct opening *opening;
    const struct csv_preview *preview;
    bool is_guess; /* The evidence is that of the preview, whose values are counted on demand. */
};

/* choosing.c makes all choices for an input: from its pool if that is settled, and otherwise from
 * its first rows. */
bool columns_choose(struct columns *columns, const struct csv_preview *preview,
                    const struct opening *opening, struct buffer *notices, struct error *err);
/* These return counts of values, and have the workers count the same in all rows. */
struct survey survey_column(struct chooser *chooser, size_t column, enum survey_kind kind);
struct pixel_counts survey_pixels(struct chooser *chooser);
/* Counts a cell whose content may be anything. */
void count_cell(const struct columns *columns, struct table_counts *counts, size_t column,
                const char *text, enum content content);

/* contents.c decides what each column holds. The label and --data must be chosen if options name
 * them. */
bool choose_contents(struct chooser *chooser);
/* Returns how many cells of a column are numbers, and how many are not blank. */
uint64_t number_count(const struct chooser *chooser, size_t column);
uint64_t filled_count(const struct chooser *chooser, size_t column);

/* columns.c chooses the parts and the features. */
bool columns_assign(struct chooser *chooser, struct error *err);
/* fields.c then makes the schema, and reports the columns that it leaves out. */
bool columns_make_schema(struct chooser *chooser, struct error *err);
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

/* True if the label column holds values to predict, not classes. */
static inline bool has_target(const struct columns *columns)
{
    const size_t field = columns->field_of_part[PART_LABEL];
    return field != NO_FIELD && field_at(&columns->schema, field)->role == ROLE_TARGET;
}

static inline bool fits_width(const struct columns *columns, size_t width)
{
    return width >= columns->width && width <= columns->padded_width;
}

bool is_part_column(const struct columns *columns, size_t column);
/* True for an index column that pandas or R saved. */
bool is_saved_index(const struct columns *columns, size_t column);

/* choices.c finds the columns that --label, --id and --columns name. */

/* Finds a column by name, or by index. A negative index counts from the end. */
bool choose_column(const struct columns *columns, const char *option, const char *choice,
                   size_t *column, struct error *err);
/* Fills `features` in the order given. A range skips the label and the identifier. */
bool choose_features(struct columns *columns, const struct buffer *choices, struct error *err);

/* Adds a name to a list for a message. A long list ends in "...". `*count` starts at 0. */
void list_name(struct buffer *list, size_t *count, const char *name);

/* pixels.c decides whether a table's numbers are pixels, and where its label is. */

enum {
    MIN_PICTURE_PIXELS = 64, /* 8x8. Fewer columns are pixels only if their names say so. */
};

/* True for names such as pixel12, px_3_4 or 28x28. */
bool is_pixel_name(const char *name);

/* If most features are named like pixels, drops the others and returns true. */
bool keep_named_pixels(struct columns *columns);
/* True if this many unnamed columns are likely to be a picture. */
bool is_picture_size(size_t count, const struct array_options *options);
/* True if most rows hold whole numbers from 0 to 255, in the list or else in the features. */
bool holds_pixels(struct chooser *chooser);
/* Guesses whether the first or the last feature is the label. Returns NO_COLUMN if neither is. */
size_t find_unnamed_label(struct chooser *chooser);

/* manifest.c handles manifests, which are tables that list image files. */

/* Decides from the text alone, without looking for the files. */
bool preview_lists_images(const struct csv_preview *preview);
/* If the table is a manifest, sets its PART_PATH column and its base folder. */
bool find_path_column(struct columns *columns, const struct csv_preview *preview,
                      const struct opening *opening, struct error *err);
/* True if a column's name suggests that it holds file names. */
bool is_path_name(const char *name);
/* True if a column's name suggests that it holds boxes or encoded masks. */
bool is_box_name(const char *name);
/* True if each file should have one label. That is not so if the rows are bounding boxes. */
bool expects_one_label(const struct columns *columns);

/* Remembers the label of the row in `cells`. If an earlier row gave its file another label,
 * `*conflict` gets a message in the arena. Returns false without memory. */
bool check_label_conflict(json_t *labels, const struct columns *columns,
                          const struct splitter *cells, uint64_t line, struct arena *arena,
                          const char **conflict);

/* marks.c decides whether a table's decimal mark is the point or the comma. */

/* The decimal marks in a column's first rows. */
struct column_marks {
    bool has_fractions; /* A cell with the other mark is then a bad number, and not text. */
    /* The other mark may be a decimal mark in it too, so 1,234 beside 0.5 is ambiguous. */
    bool has_ambiguous_thousands;
};

struct column_marks count_marks(const struct csv_preview *preview, size_t column);

static inline struct column_marks marks_in(const struct columns *columns, size_t column)
{
    return BUFFER_ITEMS(&columns->marks, struct column_marks)[column];
}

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

/* names.c tells when a table's text cannot be used until --encoding names its encoding. Checking
 * and copying need only its ASCII bytes, but a name that is stored or matched must be UTF-8. */

#define NAME_THE_ENCODING "name the file's encoding with --encoding, such as gbk, cp932 or cp1252"

/* True if zero bytes are spread over the start of the text, as in UTF-16 and UTF-32. */
bool has_scattered_zeros(struct span head);

/* True if a cell is not known to be UTF-8. */
bool needs_encoding(const struct columns *columns, const char *text);
/* True if a name that an option gives may be in the header, in another encoding. */
bool may_match_once_decoded(const struct columns *columns, const char *name);
/* Always fails, and asks for --encoding. `purpose` completes "cannot be ...". */
bool refuse_undecoded(const struct columns *columns, uint64_t line, const char *text,
                      const char *purpose, struct error *err);
/* Fails if a column name that the shards' manifest would store is not known to be UTF-8. */
bool column_names_can_be_stored(const struct columns *columns, struct error *err);

#endif
