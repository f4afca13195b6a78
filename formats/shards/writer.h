/* Writes shards and their manifest into a folder, in memory that does not depend on their size. */
#ifndef FORMATS_SHARDS_WRITER_H
#define FORMATS_SHARDS_WRITER_H

#include "base/task_pool.h"
#include "formats/shards/layout.h"

struct shard_writer;

struct shard_limits {
    uint64_t bytes, records;   /* The limits of one shard, which always gets at least one record. */
    uint64_t expected_records; /* An estimate, or 0. A good one saves moving data. */
};

/* Returns the size of a shard of one record whose ragged values are empty. */
uint64_t smallest_shard(const struct shard_schema *schema);

/* Borrows its arguments. Messages call the output `title`. Returns NULL without memory. */
struct shard_writer *shard_writer_open(const char *folder, const char *title,
                                       const struct shard_schema *schema,
                                       struct shard_limits limits, struct task_pool *pool);
/* Replaces the estimate of how many records there will be. */
void shard_writer_expect(struct shard_writer *writer, uint64_t records);
void shard_writer_close(struct shard_writer *writer);

/* Is told how far a shard has been written, as a state for shard_writer_reopen. It leaves the cause
 * of a failure in errno. */
typedef bool shard_observer(void *context, const char *folder, const struct buffer *state);
void shard_writer_observe(struct shard_writer *writer, shard_observer *observer, void *context);
/* Returns the number of the shard that a state describes. */
uint64_t shard_of_state(const struct buffer *state);
/* Moves the next shard here from `path`, if that file still matches the state. Call it before
 * adding records. The writer then skips as many added records as the shard holds. */
bool shard_writer_reopen(struct shard_writer *writer, const struct buffer *state, const char *path);
/* Returns how many records the shards hold. */
uint64_t shard_writer_records(const struct shard_writer *writer);
/* Points to the count of added records. The caller may raise it, up to those of reopened shards. */
uint64_t *shard_writer_added(struct shard_writer *writer);

/* `columns` are a section's. They must last until the tasks that this adds have ended. */
bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count,
                      struct error *err);
/* The members of `provenance` go into the manifest as they are. */
bool shard_writer_finish(struct shard_writer *writer, json_t *provenance, struct error *err);

#endif
