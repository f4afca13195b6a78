/* Reads a shard folder as one input, a verified block at a time. */
#ifndef FORMATS_SHARDS_READER_H
#define FORMATS_SHARDS_READER_H

#include "formats/shards/manifest.h"

/* Without a usable manifest, `*reader` is NULL and `damage` says why. */
bool shard_reader_open(const char *folder, const struct dataset *dataset, struct reader **reader,
                       struct damage *damage, struct error *err);

/* Fails unless the shard exists and passes all of its checksums. */
bool shard_verify(const char *folder, const struct manifest *manifest,
                  const struct shard_entry *shard, struct error *err);

/* Reads and verifies the block that starts at a shard's `first_record`. `starts` gets where each
 * tensor's part lies in `columns`. */
bool shard_read_block(const char *folder, const struct manifest *manifest,
                      const struct shard_entry *shard, uint64_t first_record,
                      struct buffer *columns, size_t *starts, struct error *err);
/* The same for any rows of one block, which the caller must verify. */
bool shard_read_unverified(const char *folder, const struct manifest *manifest,
                           const struct shard_entry *shard, uint64_t first_record, size_t count,
                           struct buffer *columns, size_t *starts, struct error *err);

#endif
