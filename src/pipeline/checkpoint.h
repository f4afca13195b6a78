/* A checkpoint stores a batch's result in the resume log, so that a resumed run need not read,
 * check or encode the batch again. All other steps run as usual, so the output is the same. */
#ifndef SRC_PIPELINE_CHECKPOINT_H
#define SRC_PIPELINE_CHECKPOINT_H

#include "src/pipeline/run.h"

/* Returns a key for a batch that has just been claimed, or 0 if there is no log. `ordinal` counts
 * the input's earlier batches that were not discarded. */
uint64_t checkpoint_key(const struct run *run, const struct input *input, uint64_t ordinal,
                        const struct batch *batch);

/* Replaces fetching and checking the batch. Returns false if that work must be done after all. */
bool checkpoint_restore(const struct run *run, const struct input_result *input_result,
                        struct batch *batch, struct batch_result *result);
/* Does the part of checkpoint_save that any worker can do. Returns false if out of memory. */
bool checkpoint_prepare(const struct run *run, struct batch_result *result);
/* Committing a batch ends with one of these: the first if it was restored, and else the second. */
void checkpoint_commit(struct run *run, const struct input *input,
                       const struct batch_result *result);
bool checkpoint_save(struct run *run, const struct batch_result *result, struct error *err);

#endif
