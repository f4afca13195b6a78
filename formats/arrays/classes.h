/* The dataset's class map, which numbers the class names, and what a prescan must read. */
#ifndef FORMATS_ARRAYS_CLASSES_H
#define FORMATS_ARRAYS_CLASSES_H

#include "formats/arrays/schema/schema.h"
#include "formats/common/dataset.h"

enum {
    MAX_STRAY_VALUES = 32,
};

/* How a few masks differ from the rest. A first pass finds this, and a second finds those masks. */
struct mask_norms {
    int64_t strays[MAX_STRAY_VALUES];
    size_t stray_count;
    bool rejects_255_alone;
    size_t channels; /* The number of channels that a mask's file must have, or 0. */
};

/* Makes the class map from a list of strings. A repeated name keeps its first number. */
bool dataset_name_classes(struct dataset *dataset, const struct buffer *names);
/* Reads a name from each line of a file that is not blank. `encoding` is that of --encoding. */
bool read_class_names(const uint8_t *text, size_t size, const struct text_encoding *encoding,
                      struct buffer *names, struct error *err);
/* Fails for a name that is not UTF-8, which a manifest would garble. */
bool class_names_can_be_stored(const struct buffer *names, struct error *err);
/* Returns -1 for a name that the map lacks. */
int64_t dataset_class_number(const struct dataset *dataset, const char *name);
/* Returns the number of classes that the options, the class map or the format give, or 0. */
uint64_t dataset_classes(const struct dataset *dataset, const struct field *field);
bool label_is_ignored(const struct field *field, int64_t label);

/* These tell whether a prescan must read a field, or any field of a schema, in every record. */
bool prescan_needs_field(const struct dataset *dataset, const struct field *field);
bool prescan_needs_records(const struct dataset *dataset, const struct schema *schema);

/* family.c */
void dataset_free(struct dataset *dataset);

#endif
