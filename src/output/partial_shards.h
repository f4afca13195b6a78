/* The shards that a killed run left. They wait in the staging's memory until a writer takes them
 * over, so that nothing reaches the new output unverified. */
#ifndef SRC_OUTPUT_PARTIAL_SHARDS_H
#define SRC_OUTPUT_PARTIAL_SHARDS_H

#include "formats/shards/writer.h"
#include "src/output/resume_log.h"
#include "src/output/staging.h"

/* In place of staging_begin. */
bool partial_shards_gather(struct staging *staging, struct error *err);

/* Notes how far a split's writer has got. Failure leaves the cause in errno. */
bool partial_shards_note(struct resume_log *resume_log, const char *split,
                         const struct buffer *state);
/* Gives a new writer those of its shards that are as the trail has them, from the first on. */
void partial_shards_hand_over(const struct staging *staging, const struct resume_log *resume_log,
                              const char *split, struct shard_writer *writer,
                              const atomic_bool *cancelled);

/* Whether the staged shards and those at the target have the same manifests, and so checksums. */
bool repeats_target(const struct staging *staging);

#endif
