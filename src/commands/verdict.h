/* Decides whether the data has passed. */
#ifndef SRC_COMMANDS_VERDICT_H
#define SRC_COMMANDS_VERDICT_H

#include "src/pipeline/run.h"

/* Applies the rules about the whole dataset, --max-bad and the baseline, and sets the result's
 * `failure`. It adds the new findings to `lines` unless that is NULL. Fails if out of memory. */
bool verdict_decide(struct run *run, struct buffer *lines);

#endif
