/* Parses JSON as Python does. Python also takes a byte-order mark, NaN, infinities, whole numbers
 * beyond 64 bits, U+0000 in keys and halves of surrogate pairs, all of which jansson refuses. */
#ifndef FORMATS_ARRAYS_WEBDATASET_PYTHON_JSON_H
#define FORMATS_ARRAYS_WEBDATASET_PYTHON_JSON_H

#include "base/json.h"

/* NaN and the infinities become null. Unless `needs_values`, whole numbers may be rounded, which is
 * quicker. Returns NULL and fills `error` on failure; without memory, its text may be empty. */
json_t *python_json_parse(const char *text, size_t size, bool needs_values, json_error_t *error);

/* Returns the digits of a whole number that int64 cannot hold, or NULL for any other value. */
const char *python_json_big_integer(const json_t *value);
/* Whether a string had U+0000 or half of a surrogate pair, which has been replaced by U+FFFF. */
bool python_json_is_altered(const json_t *string);

#endif
