/* The columns that --label, --id and --columns name. */
#ifndef FORMATS_ARRAYS_CSV_CHOICES_H
#define FORMATS_ARRAYS_CSV_CHOICES_H

#include "formats/arrays/csv/columns.h"

/* By name, or by an index that may count from the end. Fails with the choices. */
bool choose_column(const struct columns *columns, const char *option, const char *choice,
                   size_t *column, struct error *err);
/* Fills `features` in the order given. A range passes over the label and the identifier. */
bool choose_features(struct columns *columns, const struct buffer *choices, struct error *err);

/* Adds a name to a list for a message, which ends in dots once it is long. `count` starts at 0. */
void list_name(struct buffer *list, size_t *count, const char *name);

#endif
