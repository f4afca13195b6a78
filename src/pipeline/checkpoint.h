/* What a batch yielded, kept in the trail, so that a resumed run need not read, check or encode it
 * again. All else is done as in any run, which is why the two end alike. */
#ifndef SRC_PIPELINE_CHECKPOINT_H
#define SRC_PIPELINE_CHECKPOINT_H

#include "src/pipeline/run.h"

/* Tells a batch that has just been claimed from any other. `ordinal` counts those of its input that
 * come before it and stand. */
uint64_t checkpoint_key(const struct run *run, const struct input *input, uint64_t ordinal,
                        const struct batch *batch);

/* In place of fetching and examining the batch. False if it has to be done again. */
bool checkpoint_restore(const struct run *run, const struct input_result *input_result,
                        struct batch *batch, struct batch_result *batch_result);
/* These two come last in a batch's commit, for one that was recalled and for one that was not. */
void checkpoint_commit(struct run *run, const struct input *input,
                       const struct batch_result *batch_result);
bool checkpoint_save(struct run *run, const struct batch_result *batch_result, struct error *err);

#endif
