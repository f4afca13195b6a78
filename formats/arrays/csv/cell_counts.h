/* The evidence of a table: how many cells of each column are of each kind. */
#ifndef FORMATS_ARRAYS_CSV_CELL_COUNTS_H
#define FORMATS_ARRAYS_CSV_CELL_COUNTS_H

#include "base/arena.h"
#include "formats/arrays/csv/preview.h"
#include "formats/arrays/evidence.h"
#include "formats/arrays/schema/role_names.h"

enum {
    FEW_WORDS = 8, /* Different words are counted only until there are more than this. */
};

/* Counts the cells of one column that are no numbers, so that a number costs nothing. */
struct column_counts {
    uint64_t contents[CONTENTS];
    uint64_t word_bits;  /* Each different text sets one bit, chosen by its hash. */
    bool has_many_words; /* No more bits need be set. */
};

/* What is counted of the values, in the few columns where a choice depends on them. */
enum survey_kind {
    SURVEY_LABEL,
    SURVEY_ID,
    SURVEY_SPLIT,
    SURVEY_CAPTION,
    SURVEY_CORNER, /* The first or last of many unnamed columns, which may be a pixel or the label.
                    */
};

/* A survey of the label has the counts of `enum label_count`. These are those of the others. */
enum survey_count {
    ID_TEXTS = 0, /* The cells that are neither empty nor plain whole numbers. */
    SPLIT_NAMES = 0,
    CAPTION_SPACES = 0,
    CORNER_ZEROS = 0,
    CORNER_LARGE,
    CORNER_FRACTIONS,
};

struct survey {
    size_t column;
    enum survey_kind kind;
    uint64_t counts[LABEL_COUNTS];
};

/* Counts cells within a row, or rows by what most of their cells are. */
struct pixel_counts {
    uint64_t pixels, others;
};

/* Zeros are not counted, because an image's background is 0 on any scale. */
static inline void count_pixel(struct pixel_counts *cells, double number)
{
    cells->pixels += number != 0 && is_pixel(number);
    cells->others += !isnan(number) && !is_pixel(number);
}

static inline void count_pixel_row(struct pixel_counts *rows, struct pixel_counts cells)
{
    const bool is_other = 9 * cells.others > cells.pixels;
    rows->others += is_other;
    rows->pixels += !is_other && cells.pixels > 0;
}

/* The counts of some rows. Only those of the right width are counted. */
struct table_counts {
    size_t width;
    uint64_t rows;
    struct column_counts *columns;
    struct pixel_counts pixel_rows;
    struct key_counter labels, list_sizes; /* These go straight into the evidence. */
};

/* Starts counts that belong to `evidence`. Returns false without memory. */
bool table_counts_begin(struct table_counts *counts, size_t width, struct schema_evidence *evidence,
                        struct arena *arena);

void count_word(struct column_counts *own, const char *text);

static inline void count_content(struct table_counts *counts, size_t column, const char *text,
                                 enum content content)
{
    struct column_counts *own = &counts->columns[column];
    own->contents[content] += content != CONTENT_NUMBER;
    /* Words matter only in a column that has numbers, but those may come in other rows. */
    if (content == CONTENT_TEXT && !own->has_many_words)
        count_word(own, text);
}

/* Counts a cell that holds `size` numbers. */
void count_list(struct table_counts *counts, size_t column, size_t size);
/* `number` is the cell's value, or NaN. */
void count_surveyed(struct table_counts *counts, struct survey *survey, const char *text,
                    double number);

/* These add to the evidence that the counts belong to. */
void save_table_counts(const struct table_counts *counts);
void save_survey(const struct table_counts *counts, const struct survey *survey);
void save_path_column(const struct table_counts *counts, size_t column);

/* These read the evidence back. The first takes counts that have just begun. */
void load_table_counts(struct table_counts *counts, const struct schema_evidence *evidence);
void load_survey(struct survey *survey, const struct schema_evidence *evidence);
bool is_saved_path_column(const struct schema_evidence *evidence, size_t column);

struct list_size {
    uint64_t size, cells;
};

/* Finds the most common size of the lists in each column. `sizes` starts as zeros. */
void find_usual_list_sizes(const struct schema_evidence *evidence, struct list_size *sizes);

/* Returns how many cells of a surveyed label column are this text, which is no number. */
uint64_t count_of_label(const struct schema_evidence *evidence, size_t column, struct span text);
/* Returns the text of an entry of TOPIC_NAMES, or an empty span if it is of another column. */
struct span label_of_entry(const struct evidence_entry *entry, size_t column);

/* Returns the side of a square of `count` pixels, or 0 if there is none. */
size_t square_side(size_t count);

#endif
