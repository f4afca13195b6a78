/* The schema that samples must match, inferred from their evidence. */
#ifndef FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H
#define FORMATS_ARRAYS_SAMPLES_INFERRED_SCHEMA_H

#include "formats/arrays/samples/item_counts.h"

/* How a format parses all records of a pool. It is compared as bytes, so it has no padding. */
struct conventions {
    enum dtype label_dtype, id_dtype; /* These hold the numbers that are taken from JSON. */
    enum dtype pixel_dtype;
    enum box_form box_form;
    enum {
        BOXES_IN_PIXELS,
        BOXES_IN_SHARES,
    } box_unit;
    struct item_name pixels;             /* Names the field of bare pixels, or is empty. */
    bool is_opaque;                      /* No record is parsed. */
    char unchecked[2 * NAME_SIZE + 127]; /* A finding about what is not checked, or empty. */
};

/* What a format contributes to the inference. */
struct inference_rules {
    /* True if records often omit fields on purpose, so that fewer fields are required. */
    bool is_lenient;
    bool has_nulls;   /* A field without a value is null, which is a warning at most. */
    bool has_columns; /* Every record has every field, and whole columns can be dense. */
    bool widens;      /* Whole numbers and fractions are one kind, as in JSON. */
    /* Fills in conventions that start as zeros. It may be NULL. */
    void (*choose_conventions)(const struct item_counts *counts,
                               const struct array_options *options,
                               struct conventions *conventions);
};

/* Starts as zeros. The names and the flags are in the schema's order. */
struct inferred_schema {
    struct schema schema;
    struct name_index names;
    bool is_single[MAX_FIELDS]; /* True for a text or an image that must be one string. */
    bool has_nulls;
    struct conventions conventions;
    struct span image_name; /* The field of each sample's only bare image. It may be empty. */
    struct watched_label label;
    struct schema_choice choice; /* If it is refused, the schema has no fields. */
    struct arena arena;
};

/* Replaces `inferred`. The pool's `priv` is its inference_rules. Fails only without memory. */
bool infer_schema(struct inferred_schema *inferred, const struct pool *pool,
                  const struct array_options *options, struct error *err);
void inferred_schema_free(struct inferred_schema *inferred);

/* Puts samples into a table that has the inferred schema. */
struct filler {
    const struct inferred_schema *inferred;
    struct table *table;
    struct name_index late_names;
    const struct item *items[MAX_FIELDS]; /* The current sample's item for each field. */
    bool is_filled[MAX_FIELDS];           /* The field had its column before the filler began. */
    size_t last_numbers[64];              /* The field of each item of the sample before. */
};

/* Makes the columns that the table lacks. Its count must be set. Returns NULL without memory. */
struct filler *filler_begin(const struct inferred_schema *inferred, struct table *table);
void filler_add(struct filler *filler, struct sample *sample);

#endif
