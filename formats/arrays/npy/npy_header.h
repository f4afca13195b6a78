/* The header of NumPy's .npy, which is a Python literal. */
#ifndef FORMATS_ARRAYS_NPY_NPY_HEADER_H
#define FORMATS_ARRAYS_NPY_NPY_HEADER_H

#include "formats/arrays/npy/array.h"

#define NPY_MAGIC "\x93NUMPY"

bool starts_npy(const uint8_t *bytes, size_t size);

/* Sets an array's shape, type, parts and sizes, or fails with `damage`. Free the array either way.
 * A lack of memory sets `array->parts.failed`. */
bool npy_parse(const uint8_t *bytes, size_t size, struct array *array, struct damage *damage);
/* Like npy_parse, for the start of a stream. It consumes no bytes. */
bool npy_peek(struct stream *stream, struct array *array, struct damage *damage);

/* Appends the header for the array, in C order. */
void npy_print_header(const struct array *array, struct buffer *out);

#endif
