/* A fingerprint identifies a run's release, options, inputs and classes on any machine. Merging and
 * resuming compare fingerprints. */
#ifndef SRC_COMMANDS_FINGERPRINT_H
#define SRC_COMMANDS_FINGERPRINT_H

#include "formats/shards/layout.h"
#include "src/pipeline/run.h"

/* Call this after the prescan and before take_partition. Returns NULL if out of memory. */
json_t *fingerprint_of(const struct run *run);
/* Returns a phrase such as "had other inputs", or NULL if the two are equal. */
const char *fingerprint_difference(const json_t *a, const json_t *b);

/* Returns a checksum that ignores spacing and the order of keys, or NULL if out of memory. */
json_t *sum_of_json(const json_t *value);

#endif
