/* Writes shards and their manifest into a folder, in memory that does not depend on their size. */
#ifndef FORMATS_SHARDS_WRITER_H
#define FORMATS_SHARDS_WRITER_H

#include "formats/shards/layout.h"

struct shard_writer;

struct shard_limits {
    uint64_t bytes, records;   /* Of one shard, which always holds at least one record. */
    uint64_t expected_records; /* A guess, or 0; a good one saves moving data. */
};

/* The size of a shard of one record whose ragged values are empty. */
uint64_t smallest_shard(const struct shard_schema *schema);

/* Borrows the folder and the schema. NULL without memory. */
struct shard_writer *shard_writer_open(const char *folder, const struct shard_schema *schema,
                                       struct shard_limits limits);
void shard_writer_close(struct shard_writer *writer);

/* These leave the cause of a failure in errno. `columns` are a section's. */
bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count);
/* The members of `provenance` go into the manifest as they are. */
bool shard_writer_finish(struct shard_writer *writer, json_t *provenance);

#endif
