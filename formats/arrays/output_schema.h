/* What each field becomes in the shards. A census settles it, before anything is written. */
#ifndef FORMATS_ARRAYS_OUTPUT_SCHEMA_H
#define FORMATS_ARRAYS_OUTPUT_SCHEMA_H

#include "formats/arrays/stats.h"
#include "formats/shards/layout.h"

#define OFFSETS_SUFFIX "_offsets"

struct output_field {
    struct field field; /* Its title names the tensor. */
    enum dtype dtype;
    struct shape shape;
    bool is_ragged;
    char offsets_name[NAME_SIZE + sizeof OFFSETS_SUFFIX];
    bool is_normalized;
    bool is_widened;          /* Its images differ in depth, and keep their values. */
    struct geometry geometry; /* Of a picture that is turned, resized or laid out anew. */
};

struct output_schema {
    struct buffer output_fields;
    const struct known_schema *known_schema; /* Or NULL. */
    enum {
        CAST_DATA,
        CAST_FLOATS,
        CAST_ALL,
    } cast; /* What --dtype and --normalize apply to. */
    struct geometry
        data; /* Of dense data as it is read. Other arrays of its size are resized with it. */
    struct shard_schema whole;
    struct shard_schema unanswered; /* For a test set without its labels. */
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

/* Of one record of a product that is not ragged. */
static inline size_t output_field_size(const struct output_field *output_field)
{
    return shape_elements(&output_field->shape) * dtype_size(output_field->dtype);
}

/* Fails if the records cannot share tensors, or the options do not suit them. */
bool output_schema_write(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err);
/* Whether a dense field, in a file other than the first, would become the same. */
bool output_schema_suits(const struct dataset *dataset, const struct output_field *output_field,
                         const struct field *field);
/* By the tensor's name, or that of its offsets. NULL if there is none. */
const struct output_field *output_schema_find(const struct output_schema *output_schema,
                                              const char *name, size_t likely);
void output_schema_free(struct output_schema *output_schema);

#endif
