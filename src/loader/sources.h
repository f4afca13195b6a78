/* The shard folders of one loader. Their records form one dataset. */
#ifndef SRC_LOADER_SOURCES_H
#define SRC_LOADER_SOURCES_H

#include "formats/shards/manifest.h"

struct shard_source {
    char *folder;
    struct manifest manifest;
};

/* It starts as zeros. */
struct shard_sources {
    struct shard_source *items;
    size_t count;
    uint64_t records;
    uint64_t digest; /* It differs for other shards. */
};

/* Fails unless all folders have whole shards, with the same tensors and the same meaning. */
bool sources_open(struct shard_sources *sources, const char *const *folders, size_t count,
                  struct error *err);
/* Returns how many classes the records may be sorted by. It is 0 if they have no labels or were
 * shuffled when they were converted, and UINT64_MAX if a manifest does not say. */
uint64_t sources_sorted_classes(const struct shard_sources *sources);
void sources_free(struct shard_sources *sources);

/* The blocks of other folders may have another number of records. */
static inline const struct shard_schema *sources_schema(const struct shard_sources *sources)
{
    return &sources->items[0].manifest.schema;
}

#endif
