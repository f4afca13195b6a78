/* The schema that an input's records must match, inferred from the first of them. */
#ifndef FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H
#define FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H

#include "formats/arrays/samples/sample.h"

/* Starts as zeros. The names and the flags are in the schema's order. */
struct inferred_schema {
    struct schema schema;
    struct name_index names;
    bool is_single[MAX_FIELDS]; /* True for a text or an image that must be one string. */
    struct arena arena;
};

struct inference_input {
    const struct sample *samples; /* None of them is discarded. */
    size_t count;
    const struct array_options *options;
    const char *split;
    /* True if records often omit fields on purpose, so that fewer fields are required. */
    bool is_lenient;
};

/* Fails on an option that names no field, and without memory. */
bool infer_schema(struct inferred_schema *inferred, const struct inference_input *input,
                  struct error *err);
void inferred_schema_free(struct inferred_schema *inferred);

/* Puts samples into a table that has the inferred schema. */
struct filler {
    const struct inferred_schema *inferred;
    struct table *table;
    struct name_index late_names;
    const struct item *items[MAX_FIELDS]; /* The current sample's item for each field. */
};

/* Makes the table's columns. Its count must be set. Returns NULL without memory. */
struct filler *filler_begin(const struct inferred_schema *inferred, struct table *table);
void filler_add(struct filler *filler, struct sample *sample);

#endif
