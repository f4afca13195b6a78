/* Converts a table's values to the output schema, and moves them into shards and back. */
#ifndef FORMATS_ARRAYS_CONVERT_CONVERTER_H
#define FORMATS_ARRAYS_CONVERT_CONVERTER_H

#include "formats/arrays/convert/output_schema.h"
#include "formats/arrays/table.h"

/* What one field of a table has been converted to. */
struct output_column {
    const struct field *source;
    const struct output_field *field; /* NULL if the field is not converted. */
    const uint8_t *values;            /* Set for a label or a dense field. */
    struct cell *cells;               /* Set for any other field. */
};

/* A converter starts as zeros, and keeps its buffers from one table to the next. */
struct converter {
    struct table *table;
    const struct compute *compute;
    struct output_column *columns; /* One for each field of the table. */
    /* NULL if no shards are written, or if the table's fields do not match theirs. Nothing is
     * converted then. */
    const struct shard_schema *shard_schema;
    struct buffer pictures[2], scratch;
};

/* converter.c. A record that cannot be converted gets a fault, such as `overflow`. A lack of memory
 * sets `failed` in the table's arena. */
void converter_begin(struct converter *converter, struct table *table,
                     const struct compute *compute);
/* Converts the dense fields of all records. `labels` holds their class numbers, or is NULL. */
void convert_columns(struct converter *converter, const int64_t *labels);
/* Replaces a cell's value by what the shards will hold, if the field is converted at all. Returns
 * false if the value cannot be written. */
bool convert_cell(struct converter *converter, size_t field_index, size_t index,
                  struct value *value);
/* Gives the record a fault if it lacks a cell that every record in the shards must have. */
void require_output_cells(const struct converter *converter, size_t index);
void converter_free(struct converter *converter);

/* shard_packing.c: fills a zeroed `schema` with the tensors of the dataset's output schema. Returns
 * false without memory. */
bool describe_shards(struct shard_schema *schema, const struct dataset *dataset,
                     const struct buffer *class_names, json_t *columns, bool with_answers);
/* Appends a section for each run of kept records that are in one split. */
void pack_for_shards(const struct converter *converter, const struct selection *selection,
                     struct buffer *out);

/* shard_decoding.c */
extern const struct shard_codec array_shard_codec;

#endif
