/* Reuses the shards that a killed run left. They wait in the resume folder until a writer has
 * verified them, so that nothing unverified reaches the new output. */
#ifndef SRC_OUTPUT_PARTIAL_SHARDS_H
#define SRC_OUTPUT_PARTIAL_SHARDS_H

#include "formats/shards/writer.h"
#include "src/output/resume_log.h"
#include "src/output/staging.h"

/* Replaces staging_begin under --resume: takes the lock, and moves the old shards aside. */
bool partial_shards_gather(struct staging *staging, struct error *err);

/* Logs the state of the writer of a split's folder. Failure leaves the cause in errno. */
bool partial_shards_note(void *resume_log, const char *folder, const struct buffer *state);
/* Gives a new writer its old shards in order, for as long as they match the log. */
void partial_shards_hand_over(const struct staging *staging, const struct resume_log *log,
                              const char *split, struct shard_writer *writer,
                              const atomic_bool *cancelled);

/* True if the staged shards have the same manifests, and thus checksums, as the target's. */
bool repeats_target(const struct staging *staging);

#endif
