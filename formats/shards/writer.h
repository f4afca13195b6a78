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

/* Told how far a shard is written, in bytes that mean something to shard_writer_take_over. Leaves
 * the cause of a failure in errno. */
typedef bool shard_observer(void *context, const char *folder, const struct buffer *state);
void shard_writer_observe(struct shard_writer *writer, shard_observer *observer, void *context);
/* The number of the shard that a state tells of. */
uint64_t shard_of_state(const struct buffer *state);
/* Before any record is added: moves the next shard here from `path`, if that still holds what the
 * state says. As many of the added records as it has are then passed over. */
bool shard_writer_take_over(struct shard_writer *writer, const struct buffer *state,
                            const char *path);
/* Those that its shards hold. */
uint64_t shard_writer_records(const struct shard_writer *writer);
/* Those that have been added. The caller may count on, within what was taken over. */
uint64_t *shard_writer_added(struct shard_writer *writer);

/* These leave the cause of a failure in errno. `columns` are a section's. */
bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count);
/* The members of `provenance` go into the manifest as they are. */
bool shard_writer_finish(struct shard_writer *writer, json_t *provenance);

#endif
