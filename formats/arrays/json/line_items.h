/* Turns one line of JSON Lines into the items of a sample. */
#ifndef FORMATS_ARRAYS_JSON_LINE_ITEMS_H
#define FORMATS_ARRAYS_JSON_LINE_ITEMS_H

#include "formats/arrays/samples/sample.h"

/* Numbers and nested lists of numbers become arrays, and a list of strings becomes one text. An
 * object, or a list of them, stays JSON text, unless it holds boxes or an option names a key in it.
 * Each of its keys is then a field, such as objects.bbox. A zero byte must follow the line. */
void read_json_line(struct span line, struct sample *sample);

#endif
