/* Reads an array's split and role from its name. */
#ifndef FORMATS_ARRAYS_NPY_ARRAY_NAMES_H
#define FORMATS_ARRAYS_NPY_ARRAY_NAMES_H

#include "formats/arrays/npy/reader.h"

/* Sets the `split` and the `alias` of each of the reader's arrays. */
void read_array_names(struct column_reader *reader);

/* True if `name` is what an option's value, such as x_train, names in any split. */
bool is_chosen_by(const char *choice, const char *name);
/* True for names such as class_names, whose length matches the records only by chance. */
bool is_lookup_table(const char *name);
/* True for names such as y, y_holdout or coarse_labels, but not y_mean or label_names. */
bool mentions_labels(const char *name);

#endif
