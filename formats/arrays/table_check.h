/* The state that the steps of one table's check share. */
#ifndef FORMATS_ARRAYS_TABLE_CHECK_H
#define FORMATS_ARRAYS_TABLE_CHECK_H

#include "formats/arrays/output_schema.h"
#include "formats/arrays/table.h"
#include "formats/codecs/image.h"
#include "formats/common/identity.h"

/* After one of these a record's values mean nothing. */
#define MEANINGLESS ARRAY_UNDECODABLE
/* After one of these some of its dense values are zeros that no file holds. */
#define HOLLOW                                                                                     \
    (MEANINGLESS | FAULT_BIT(FAULT_MISSING_PART) | FAULT_BIT(FAULT_WRONG_TYPE) |                   \
     FAULT_BIT(FAULT_SHAPE) | FAULT_BIT(FAULT_NO_PIXEL))

/* One record's numbers in one field. */
struct value {
    struct numbers numbers; /* Without bytes for an image that was not decoded in full. */
    struct shape shape;
    int orientation; /* EXIF's, or 0. */
};

/* One field's share of the work on a batch. */
struct field_state {
    const struct field *field;
    const struct column *column;
    const struct expectation *expected;
    struct summary summary; /* Of a dense column as it is read. */

    /* On the way to shards: what it becomes, as a column or as cells. */
    const struct output_field *output_field;
    const uint8_t *made_values;
    struct cell *made_cells;

    /* In a pass for identities. */
    bool is_input;
    struct digest title_digest;

    /* Of the cell in the record at hand, until its verdict is known. */
    bool is_observed, has_values;
    size_t channels;
    struct observed_value observed_value;
};

/* Starts as zeros, and is reused from batch to batch. */
struct table_check {
    struct table *table;
    struct compute *compute;
    struct field_state *field_states; /* By field. */
    int64_t *labels;                  /* NULL without any, and for names that have no number yet. */
    const struct shard_schema *shard_schema; /* NULL unless the table fits the shards. */

    struct record_hash *hashes; /* NULL unless they are wanted. */
    bool has_pictures;

    struct image_decoder decoder;
    struct buffer pictures[2], scratch;
    struct histogram mask_values; /* Of the record at hand. */
    /* The record's image as it is stored, for its mask. Of no height without one. */
    struct geometry image;
    int image_orientation;
};

void table_check_free(struct table_check *table_check);

static inline struct value dense_value(const struct field_state *field_state, size_t index)
{
    const struct field *field = field_state->field;
    return (struct value){{field->dtype, field_state->column->values + index * field_size(field),
                           shape_elements(&field->shape)},
                          field->shape,
                          0};
}

/* values.c: shapes, NaN, ranges, sums and constant pictures. */
void check_column(struct table_check *table_check, struct field_state *field_state);
void check_shape(struct table_check *table_check, const struct field_state *field_state,
                 size_t index, const struct shape *shape);
void check_value(struct table_check *table_check, const struct field_state *field_state,
                 size_t index, const struct value *value);
/* Pictures have channels, and nothing else does. */
struct channels channels_of(const struct field *field, const struct shape *shape);

/* labels.c */
void check_labels(struct table_check *table_check, const struct field_state *field_state);
/* Leaves the mask's values in the inspection. */
void check_mask(struct table_check *table_check, const struct field_state *field_state,
                size_t index, const struct value *mask);
bool label_is_ignored(const struct field *field, int64_t label);

/* cells.c: judges and converts one record's cell, and leaves its sighting in the chore. */
void check_cell(struct table_check *table_check, struct field_state *field_state, size_t index);
/* Returns false for a cell that holds no value. */
bool cell_value(const struct field *field, const struct cell *cell, struct value *value);

/* identity.c: cells are taken as they are decoded, and the columns last. */
void begin_hashes(struct table_check *table_check);
void identify_value(struct table_check *table_check, const struct field_state *field_state,
                    size_t index, const struct value *value);
void identify_table(const struct conversion *conversion, struct record_hash *hashes);

/* conversion.c */
void assign_output_fields(struct table_check *table_check);
void convert_column(struct table_check *table_check, struct field_state *field_state);
/* Returns what it has become, without bytes if that failed. */
struct value convert_cell(struct table_check *table_check, struct field_state *field_state,
                          size_t index, const struct value *value);

#endif
