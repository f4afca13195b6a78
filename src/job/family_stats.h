/* Sums statistics for each family of formats. A sum is NULL until something is added to it. */
#ifndef SRC_JOB_FAMILY_STATS_H
#define SRC_JOB_FAMILY_STATS_H

#include "formats/common/saved_state.h"
#include "formats/registry.h"

/* Returns false if out of memory. */
bool totals_add(void *totals[FAMILY_COUNT], const struct family *family, const void *stats);
void totals_free(void *totals[FAMILY_COUNT]);

#endif
