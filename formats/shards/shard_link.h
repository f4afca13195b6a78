/* Fills a shard folder with the shards of other folders, which stay unchanged. A shard is
 * hard-linked, or copied if that fails or its serial numbers must change. */
#ifndef FORMATS_SHARDS_SHARD_LINK_H
#define FORMATS_SHARDS_SHARD_LINK_H

#include "formats/shards/manifest.h"

/* Set `folder`, and leave the rest as zeros. It borrows the folder and the first manifest. */
struct shard_link {
    const char *folder;
    const struct manifest *first;
    json_t *shards; /* The entries for the new manifest. */
    struct buffer column;
};

/* Tells whether the manifest describes its records as the first one did. */
bool shard_link_admits(struct shard_link *dest, const struct manifest *manifest);

/* These two leave the cause of a failure in errno. shard_link_add adds `first_serial` to a verified
 * shard's serial numbers, and raises `next_serial` above them. */
bool shard_link_add(struct shard_link *dest, const char *folder, const struct manifest *manifest,
                    size_t index, int64_t first_serial, int64_t *next_serial);
/* The members of `provenance` go into the manifest as they are. */
bool shard_link_finish(struct shard_link *dest, json_t *provenance);
void shard_link_free(struct shard_link *dest);

#endif
