/* KataGo's arrays, in an npz or in shards. */
#ifndef FORMATS_GO_KATAGO_H
#define FORMATS_GO_KATAGO_H

#include "base/span.h"
#include "formats/go/go.h"

#define KATAGO_TARGET_ARRAY "globalTargetsNC"
#define KATAGO_Q_ARRAY "qValueTargetsNCMove"
#define KATAGO_METADATA_ARRAY "metadataInputNC"

/* With or without .npy. */
bool is_katago_member(struct span name);
/* Of a schema that fits: whether its columns mean what the rules take them for. */
bool katago_is_current(const struct schema *schema);

#endif
