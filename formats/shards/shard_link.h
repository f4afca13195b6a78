/* Fills a shard folder with the shards of others, which stay as they are. A shard is linked where
 * that can be done, and copied where it cannot or its serial numbers change. */
#ifndef FORMATS_SHARDS_SHARD_LINK_H
#define FORMATS_SHARDS_SHARD_LINK_H

#include "formats/shards/manifest.h"

/* Starts as zeros, but for the folder. It borrows that and the first manifest. */
struct shard_link {
    const char *folder;
    const struct manifest *first;
    json_t *shards; /* As the manifest will list them. */
    struct buffer column;
};

/* Whether the manifest describes its records as the first did. */
bool shard_link_admits(struct shard_link *shard_link, const struct manifest *manifest);

/* These two leave the cause of a failure in errno. The first adds `first_serial` to a verified
 * shard's serial numbers, and raises `next_serial` above them. */
bool shard_link_add(struct shard_link *shard_link, const char *folder,
                    const struct manifest *manifest, size_t index, int64_t first_serial,
                    int64_t *next_serial);
/* The members of `provenance` go into the manifest as they are. */
bool shard_link_finish(struct shard_link *shard_link, json_t *provenance);
void shard_link_free(struct shard_link *shard_link);

#endif
