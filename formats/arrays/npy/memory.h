/* Arrays in the caller's memory are read like those of an .npz file. A single array without a name
 * is read like a .npy file. */
#ifndef FORMATS_ARRAYS_NPY_MEMORY_H
#define FORMATS_ARRAYS_NPY_MEMORY_H

#include "formats/arrays/npy/reader.h"
#include "include/shardvet.h"

#define MEMORY_NAME "memory" /* Reports give this in place of a path. */

struct memory_input {
    const sv_array *arrays;
    size_t count;
    const char *change; /* How the arrays differ from those of an earlier batch, or NULL. */
};

/* It is not in the registry, because no file has it. */
extern const struct format memory_format;

/* Sets the array's name, shape, type and memory. Free the array even if this fails. */
bool array_from_memory(const sv_array *given, struct array *array, struct error *err);
/* Tells whether an array's elements fill a range of memory without gaps, in any order. */
bool memory_is_dense(const sv_array *given, size_t item_size);

#endif
