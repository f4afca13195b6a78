/* What all inputs of a run share: the options, the class map, and what a census has learnt. It
 * changes between passes, and never during one. */
#ifndef FORMATS_DATASET_H
#define FORMATS_DATASET_H

#include <stdatomic.h>

#include "formats/arrays/schema.h"

enum purpose {
    PURPOSE_CHECK,
    PURPOSE_COPY, /* Into the inputs' own formats. */
    PURPOSE_SHARDS,
};

struct dataset {
    const struct array_options *options;
    const char *temp_dir; /* Or NULL. */
    const atomic_bool *cancelled;
    enum simd_level simd; /* For the kernels that readers run themselves. */
    enum purpose purpose;
    bool wants_every_message;
    bool wants_identities;      /* A first pass, which gives no findings either. */
    bool compares_boards_alone; /* Some of the chess data has no colours or rights. */
    /* A first pass, which gives no findings. It looks at labels, splits and sizes alone. */
    bool is_census;
    /* Or NULL. Each pass adds the stamp of each file that a manifest names. */
    _Atomic uint64_t *listed_stamp;

    struct buffer class_names; /* Strings, in the order of their numbers; or none. */
    json_t *class_numbers;
    bool classes_are_named_by_option;
    uint64_t first_outlier; /* Labels from here on lie far beyond the rest; or 0. */
    struct recipe *recipe;  /* For shards, once the census is taken. */
};

/* Starts the class map, from strings. A repeated name keeps its first number. */
bool dataset_name_classes(struct dataset *dataset, const struct buffer *names);
/* Reads a name from each line of a file that is not blank. `encoding` is that of --encoding. */
bool read_class_names(const uint8_t *text, size_t size, const struct text_encoding *encoding,
                      struct buffer *names, struct error *err);
/* Fails for a name that is not UTF-8, which a manifest would garble. */
bool class_names_can_be_stored(const struct buffer *names, struct error *err);
/* Returns -1 for a name that the map lacks. */
int64_t dataset_class_number(const struct dataset *dataset, const char *name);
/* How many classes the options, the class map or the field's format allow; 0 if none says. */
uint64_t dataset_classes(const struct dataset *dataset, const struct field *field);

/* Whether a census has to see all values of a field, or of any in a schema. */
bool census_needs_field(const struct dataset *dataset, const struct field *field);
bool census_needs_records(const struct dataset *dataset, const struct schema *schema);

void dataset_free(struct dataset *dataset);

#endif
