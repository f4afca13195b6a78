#ifndef SRC_OUTPUT_PROVENANCE_H
#define SRC_OUTPUT_PROVENANCE_H

#include "src/results/run_result.h"

/* What a manifest says of how its shards came about. It is the same wherever, whenever and on
 * whatever device the job ran. */
json_t *provenance_to_json(const struct job *job, const struct input_list *inputs,
                           const struct run_result *run_result, const char *split);

#endif
