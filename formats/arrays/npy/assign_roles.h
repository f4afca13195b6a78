/* Gives the fields of a bank their roles. */
#ifndef FORMATS_ARRAYS_NPY_ASSIGN_ROLES_H
#define FORMATS_ARRAYS_NPY_ASSIGN_ROLES_H

#include "formats/arrays/npy/reader.h"

/* By the options and the names, before it is known which arrays are paired. In a bank of
 * `leftovers`, an option that names nothing is no failure. */
bool cast_by_names(const struct column_reader *reader, struct array_group *array_group,
                   bool leftovers, struct error *err);
/* By the first values, once the bank holds paired arrays alone. Settles the schema. */
bool cast_by_values(struct column_reader *reader, struct array_group *array_group,
                    struct error *err);

#endif
