/* Fills a shard folder with the shards of others, which stay as they are. A shard is linked where
 * that can be done, and copied where it cannot or its serial numbers change. */
#ifndef FORMATS_SHARDS_SHARD_LINK_H
#define FORMATS_SHARDS_SHARD_LINK_H

#include "formats/shards/manifest.h"

/* Starts as zeros, but for the folder. It borrows that and the first manifest. */
struct adoption {
    const char *folder;
    const struct manifest *first;
    json_t *shards; /* As the manifest will list them. */
    struct buffer column;
};

/* Whether the manifest describes its records as the first did. */
bool adoption_admits(struct adoption *adoption, const struct manifest *manifest);

/* These two leave the cause of a failure in errno. The first adds `first_serial` to a verified
 * shard's serial numbers, and raises `next_serial` above them. */
bool adoption_add(struct adoption *adoption, const char *folder, const struct manifest *manifest,
                  size_t index, int64_t first_serial, int64_t *next_serial);
/* The members of `provenance` go into the manifest as they are. */
bool adoption_finish(struct adoption *adoption, json_t *provenance);
void adoption_free(struct adoption *adoption);

#endif
