/* What the parts of one run have in common, on whatever machine each of them ran. */
#ifndef SRC_COMMANDS_FINGERPRINT_H
#define SRC_COMMANDS_FINGERPRINT_H

#include "formats/shards/layout.h"
#include "src/pipeline/run.h"

/* Of a run that still has all of its inputs, and has taken its census. NULL without memory. */
json_t *fingerprint_of(const struct run *run);
/* Says how two differ, as "had other inputs"; or returns NULL. */
const char *fingerprint_difference(const json_t *a, const json_t *b);

/* A checksum that does not depend on how the value is laid out. NULL without memory. */
json_t *sum_of_json(const json_t *value);

#endif
