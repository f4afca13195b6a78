/* The formats of Go training data, which are arrays with rules of their own. */
#ifndef FORMATS_GO_GO_H
#define FORMATS_GO_GO_H

#include "base/span.h"
#include "formats/arrays/known_schema.h"

extern const struct format katago_format, leelazero_format;
extern const struct known_schema katago_known_schema, leelazero_known_schema;

#define KATAGO_TARGET_ARRAY "globalTargetsNC"
#define KATAGO_Q_ARRAY "qValueTargetsNCMove"
#define KATAGO_METADATA_ARRAY "metadataInputNC"

/* Tells whether a name, with or without .npy, is that of one of KataGo's arrays. */
bool is_katago_member(struct span name);
/* Tells whether a schema that fits has the current encoding, which the rules assume. */
bool katago_is_current(const struct schema *schema);

#endif
