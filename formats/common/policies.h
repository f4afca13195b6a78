/* Saves and reports the statistics of policy targets, which all games share. */
#ifndef FORMATS_COMMON_POLICIES_H
#define FORMATS_COMMON_POLICIES_H

#include "formats/common/saved_state.h"
#include "kernels/policies.h"

extern const struct coding as_policies;

/* Adds the member "policy", unless no policy was measured. */
void put_policies(json_t **object, const struct policy_stats *stats);

#endif
