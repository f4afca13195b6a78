/* The formats of Go training data, which are arrays with rules of their own. */
#ifndef FORMATS_GO_GO_H
#define FORMATS_GO_GO_H

#include "formats/arrays/known_schema.h"

extern const struct format katago_format, leelazero_format;
extern const struct domain katago_domain, leelazero_domain;

#endif
