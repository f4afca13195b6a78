/* The output schema says which tensor each field becomes in the shards. It is built from the
 * statistics of the prescan, before anything is written. */
#ifndef FORMATS_ARRAYS_CONVERT_OUTPUT_SCHEMA_H
#define FORMATS_ARRAYS_CONVERT_OUTPUT_SCHEMA_H

#include "formats/arrays/stats.h"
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
    struct geometry
        geometry; /* Set for a picture that is turned, resized or given another layout. */
};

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
    struct shard_schema
        without_answers; /* For a test split that has no labels, targets or masks. */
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

/* Sets the dataset's output schema. Fails if the records cannot share tensors, or if the options do
 * not apply to them. */
bool output_schema_build(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err);
/* Tells whether an input's `field` can be converted to `output_field`. */
bool output_schema_accepts(const struct dataset *dataset, const struct output_field *output_field,
                           const struct field *field);
/* Finds a field by the name of its tensor or of its offsets, starting at the index `likely`.
 * Returns NULL if there is none. */
const struct output_field *output_schema_find(const struct output_schema *output_schema,
                                              const char *name, size_t likely);
void output_schema_free(struct output_schema *output_schema);

#endif
