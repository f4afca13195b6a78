/* What an input's records are held to, going by the first of them. */
#ifndef FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H
#define FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H

#include "formats/arrays/samples/names.h"

/* Starts as zeros. The names and the flags are in the schema's order. */
struct inferred_schema {
    struct schema schema;
    struct name_index names;
    bool is_single[MAX_FIELDS]; /* A text or an image that must be one string. */
    struct arena arena;
};

struct schema_inference {
    const struct sample *voters; /* None of them void. */
    size_t count;
    const struct array_options *options;
    const char *split;
    /* Whether fields are often left out on purpose, so that it takes more to require one. */
    bool is_lenient;
};

/* Fails on an option that names no field, and without memory. */
bool infer_schema(struct inferred_schema *inferred_schema,
                  const struct schema_inference *schema_inference, struct error *err);
void inferred_schema_free(struct inferred_schema *inferred_schema);

/* Puts samples into a table that has the pattern's schema. */
struct filler {
    const struct inferred_schema *inferred_schema;
    struct table *table;
    struct name_index late_names;
    const struct item *items[MAX_FIELDS]; /* Of the sample at hand, by field. */
};

/* Comes once the table has its count, and makes its columns. NULL without memory. */
struct filler *filler_begin(const struct inferred_schema *inferred_schema, struct table *table);
void filler_add(struct filler *filler, struct sample *sample);

#endif
