/* The formats of Go training data, which are arrays with rules of their own. */
#ifndef FORMATS_GO_GO_H
#define FORMATS_GO_GO_H

#include "formats/arrays/known_schema.h"

extern const struct format katago_format, leelazero_format;
extern const struct known_schema katago_known_schema, leelazero_known_schema;

#endif
