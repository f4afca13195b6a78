/* The formats of Go training data, which are arrays with rules of their own. */
#ifndef FORMATS_GO_GO_H
#define FORMATS_GO_GO_H

#include "formats/arrays/domain.h"

extern const struct format katago_format, leelazero_format;
extern const struct domain katago_domain, leelazero_domain;

/* Whether a file of no known format is named like a chunk, and is empty, blank or damaged. */
bool is_ruined_chunk(const struct stream *stream, const char *name);

#endif
