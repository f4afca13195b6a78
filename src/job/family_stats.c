#include "src/job/family_stats.h"

#include <stdlib.h>

bool totals_add(void *totals[FAMILY_COUNT], const struct family *family, const void *stats)
{
    void **total = &totals[family_index(family)];
    if (!*total)
        *total = calloc(1, family->stats->size);
    return *total && stats_merge(family, *total, stats);
}

void totals_free(void *totals[FAMILY_COUNT])
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        stats_free(all_families[i], totals[i]);
        totals[i] = NULL;
    }
}
