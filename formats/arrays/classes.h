/* The dataset's class map, and what a prescan must see to settle it. */
#ifndef FORMATS_ARRAYS_CLASSES_H
#define FORMATS_ARRAYS_CLASSES_H

#include "formats/arrays/schema/schema.h"
#include "formats/common/dataset.h"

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
bool prescan_needs_field(const struct dataset *dataset, const struct field *field);
bool prescan_needs_records(const struct dataset *dataset, const struct schema *schema);

void dataset_free(struct dataset *dataset);

#endif
