/* The rules for arrays. They read a table's values and give its records faults. They change no
 * value, and know nothing of what is written. */
#ifndef FORMATS_ARRAYS_ROLES_CHECKS_H
#define FORMATS_ARRAYS_ROLES_CHECKS_H

#include "formats/arrays/stats.h"
#include "formats/arrays/table.h"
#include "formats/codecs/image.h"

/* In a record with one of these faults, the reader has left zeros for some of the dense values. */
#define PLACEHOLDER_FAULTS                                                                         \
    (ARRAY_UNDECODABLE | FAULT_BIT(FAULT_MISSING_PART) | FAULT_BIT(FAULT_WRONG_TYPE) |             \
     FAULT_BIT(FAULT_SHAPE) | FAULT_BIT(FAULT_NO_PIXEL))

struct checked_field {
    const struct field *field;
    const struct column *column;
    const struct expectation *expected;
    struct summary summary; /* check_columns() sets this for a dense field. */
};

/* A checker starts as zeros, and keeps its buffers from one table to the next. */
struct checker {
    struct table *table;
    struct compute *compute;
    struct checked_field *fields; /* One for each field of the table. */
    const int64_t *labels;        /* Each record's class, or NULL if no class has a number. */
    bool keeps_pixels;            /* The caller wants the pixels of images, even if no rule does. */
    fault_set dropping_faults;    /* A record with one of these is not written. */
    struct image_decoder decoder;
    struct buffer mask_bins, mapped_mask;
    struct buffer play_numbers[PLAY_ROLES];
    struct play_stats play_stats; /* These describe the current table. */

    /* These describe the current record. */
    struct histogram mask_values;
    size_t mask_channels; /* The channels of its mask's file: 1, 3, or 0 if there is none. */
    /* Its list of labels: each int64_t, or each name if the classes have no numbers yet. */
    struct buffer listed_labels, listed_names;
    struct geometry image; /* The size of its image as stored. The height is 0 if it has none. */
    int image_orientation;
};

/* checker.c. A lack of memory sets `failed` in the table's arena. */
void checker_begin(struct checker *checker, struct table *table, struct compute *compute,
                   bool keeps_pixels);
/* Checks the dense fields and the labels of all records, and applies a known schema's rules. */
void check_columns(struct checker *checker);
void checker_begin_record(struct checker *checker);
/* Decodes and checks one field of the current record, whose data must come before its
 * mask. Returns true if it has set `value` to a cell's value, which lasts until the next call. */
bool check_cell(struct checker *checker, size_t field_index, size_t index, struct value *value);
void checker_free(struct checker *checker);

/* values.c: the rules about shapes, NaN, ranges, sums and constant images. */
void check_column(struct checker *checker, struct checked_field *checked);
void check_shape(struct checker *checker, const struct checked_field *checked, size_t index,
                 const struct shape *shape);
void check_value(struct checker *checker, const struct checked_field *checked, size_t index,
                 const struct value *value);

/* A double of this size or more may be the result of rounding another whole number. */
#define MAX_LABEL 0x1p53

static inline bool is_whole_label(double number)
{
    return fabs(number) < MAX_LABEL && number == (double)(int64_t)number;
}

/* labels.c: the first also fills the checker's `labels`. */
void check_labels(struct checker *checker, const struct checked_field *checked);
/* `subject` names the number in the message, as "label" does. */
void check_class_number(struct table *table, size_t index, const struct field *field,
                        const char *subject, int64_t label);
/* label_lists.c: replaces the value by the class numbers, unless the classes have none yet. */
void check_label_list(struct checker *checker, const struct checked_field *checked, size_t index,
                      struct value *value);

/* masks.c: the first applies --mask-map to the value, and fills the checker's `mask_values`. */
void check_mask(struct checker *checker, const struct checked_field *checked, size_t index,
                struct value *mask);
bool mask_has_255_alone(const struct histogram *values);
/* Returns whether any mask differs from the rest. */
bool find_mask_norms(const struct group_stats *total, const struct dataset *dataset,
                     struct mask_norms *norms);
void check_masks_together(const struct whole_check *whole_check, const struct group_stats *total,
                          const struct field *mask);

/* play_checks.c */
void check_play(struct checker *checker);
void check_play_together(const struct whole_check *whole, const struct group_stats *total);
/* play_measures.c: returns a hash of a record's game number, or 0 if it has none. `game` may be
 * NULL. */
uint64_t game_hash_of(const struct checked_field *game, size_t index);

/* image_checks.c */
void check_blank(struct table *table, size_t index, const struct image *image);
void check_images(const struct image_stats *stats, struct buffer *notices);
void check_objects_together(const struct whole_check *whole_check,
                            const struct object_stats *total);

/* object_checks.c: call this after the record's data has been checked. It leaves the objects in
 * pixels of the upright image, if its size is known. */
void check_objects(struct checker *checker, size_t index);
/* object_fields.c */
void objects_from_fields(struct table *table, size_t index);

/* field_checks.c: compares one input's statistics with the options and with earlier inputs. */
void check_fields(const struct whole_check *whole_check);
/* class_checks.c: checks the labels, masks and class names of all inputs together. */
void check_classes(const struct whole_check *whole_check);
/* Where nothing gives the number of classes, a few labels may lie far beyond the others. Returns
 * the lowest of these, or 0. */
uint64_t find_first_outlier(const struct group_stats *total, const struct dataset *dataset);

#endif
