/* Converts a table's values to the output schema, and moves them into shards and back. */
#ifndef FORMATS_ARRAYS_CONVERT_CONVERTER_H
#define FORMATS_ARRAYS_CONVERT_CONVERTER_H

#include "formats/arrays/stats.h"
#include "formats/arrays/table.h"
#include "formats/shards/layout.h"

#define OFFSETS_SUFFIX "_offsets"

struct output_field {
    struct field field; /* The title of this field names the tensor. */
    enum dtype dtype;
    struct shape shape;
    bool is_ragged;
    char offsets_name[NAME_SIZE + sizeof OFFSETS_SUFFIX];
    bool is_normalized;
    bool is_widened; /* The records differ in dtype, and keep their values in the widest. */
    /* Set for a picture that is turned, resized or given another layout. */
    struct geometry geometry;
};

/* Says which tensor each field becomes in the shards. It is built from the statistics of the
 * prescan, before anything is written. */
struct output_schema {
    struct buffer output_fields;
    const struct known_schema *known_schema; /* Or NULL. */
    enum {
        CAST_DATA,
        CAST_FLOATS,
        CAST_ALL,
    } cast; /* The fields that --dtype and --normalize apply to. */
    /* The size of dense data as it is read. Other arrays of this size are resized with it. */
    struct geometry data;
    struct shard_schema with_answers;
    /* For a test split that has no labels, targets or masks. */
    struct shard_schema without_answers;
};

static inline size_t output_field_count(const struct output_schema *output_schema)
{
    return BUFFER_COUNT(&output_schema->output_fields, struct output_field);
}

static inline struct output_field *output_field_at(const struct output_schema *output_schema,
                                                   size_t index)
{
    return &BUFFER_ITEMS(&output_schema->output_fields, struct output_field)[index];
}

/* Returns the bytes of one record. For a ragged field, this is the mean. */
static inline size_t output_field_size(const struct output_field *output_field)
{
    return shape_elements(&output_field->shape) * dtype_size(output_field->dtype);
}

/* output_schema.c: sets the dataset's output schema. Fails if the records cannot share tensors, or
 * if the options do not apply to them. */
bool output_schema_build(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err);
/* Tells whether an input's `field` can be converted to `output_field`. */
bool output_schema_accepts(const struct dataset *dataset, const struct output_field *output_field,
                           const struct field *field);
/* Finds a field by the name of its tensor or of its offsets, starting at the index `likely`.
 * Returns NULL if there is none. */
const struct output_field *output_schema_find(const struct output_schema *output_schema,
                                              const char *name, size_t likely);
/* Fails if --resize would spoil objects with these traits. */
bool boxes_can_follow(const struct array_options *options, unsigned traits, struct error *err);
void output_schema_free(struct output_schema *output_schema);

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

/* Says what --resize makes of an upright picture of this size. */
struct framing framing_for(const struct table *table, size_t height, size_t width);
/* Gives a value that is a picture with its channels last, upright, and as --resize asks. It lasts
 * until the next call. Returns false without memory. */
bool turn_and_resize(struct converter *converter, const struct field *source,
                     const struct value *value, struct picture *picture);

/* object_cells.c: makes the record's fields hold its checked objects, as shards will have them. */
void store_objects(struct converter *converter, size_t index, int image_orientation);

/* shard_packing.c: fills a zeroed `schema` with the tensors of the dataset's output schema. Returns
 * false without memory. */
bool describe_shards(struct shard_schema *schema, const struct dataset *dataset,
                     const struct buffer *class_names, json_t *class_ids, json_t *columns,
                     bool with_answers);
/* Appends a section for each run of kept records that are in one split. */
void pack_for_shards(const struct converter *converter, const struct selection *selection,
                     struct buffer *out);

/* shard_decoding.c */
extern const struct shard_codec array_shard_codec;

#endif
