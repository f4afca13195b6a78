#ifndef SRC_OUTPUT_PROVENANCE_H
#define SRC_OUTPUT_PROVENANCE_H

#include "src/results/run_result.h"

/* Describes for a manifest how its shards were made. The description does not depend on the
 * machine, the time or the device. */
json_t *provenance_to_json(const struct job *job, const struct input_list *inputs,
                           const struct run_result *result, const char *split);

#endif
