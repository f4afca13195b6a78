/* Writes shards and their manifest into a folder, in memory that does not depend on their size. */
#ifndef FORMATS_SHARDS_WRITER_H
#define FORMATS_SHARDS_WRITER_H

#include "formats/shards/layout.h"

struct shard_writer;

/* `expected_records` is a guess, or 0; a good one saves moving data. NULL without memory. */
struct shard_writer *shard_writer_open(const char *folder, const struct shard_schema *schema,
                                       uint64_t records_per_shard, uint64_t expected_records);
void shard_writer_close(struct shard_writer *writer);

/* Lays rows out as shard_writer_add takes them: one tensor after another. Any thread may call it.
 */
void shard_columns_from_rows(const struct shard_schema *schema, const uint8_t *rows, size_t count,
                             struct buffer *columns);

/* These leave the cause of a failure in errno. */
bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count);
/* The members of `provenance` go into the manifest as they are. */
bool shard_writer_finish(struct shard_writer *writer, json_t *provenance);

#endif
