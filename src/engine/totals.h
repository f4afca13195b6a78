/* Statistics by family. Each is NULL until something is added to it. */
#ifndef SRC_ENGINE_TOTALS_H
#define SRC_ENGINE_TOTALS_H

#include "formats/registry.h"

/* Returns false without memory. */
bool totals_add(void *totals[FAMILY_COUNT], const struct family *family, const void *stats);
void totals_free(void *totals[FAMILY_COUNT]);

#endif
