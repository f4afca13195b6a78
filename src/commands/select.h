/* The passes that precede the main pass under --dedupe, --against, --split, --sample or
 * --shuffle. */
#ifndef SRC_COMMANDS_SELECT_H
#define SRC_COMMANDS_SELECT_H

#include "src/pipeline/run.h"

/* True if the options may need such a pass, in which case pipes must be copied to disk. */
bool selection_may_be_needed(const struct job *job);
/* Call this after the prescan. If a selector is needed, it creates one and lets it decide. */
bool selection_passes(struct run *run, struct error *err);
/* Call this after the main pass. Fails if files that a table lists have changed since the first. */
bool selection_confirm(const struct run *run, struct error *err);
void selection_free(struct run *run);

#endif
