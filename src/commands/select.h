/* The passes that come before a run's own, where options act on the dataset as a whole. */
#ifndef SRC_COMMANDS_SELECT_H
#define SRC_COMMANDS_SELECT_H

#include "src/pipeline/run.h"

/* Whether the options may need a first pass, for which a pipe has to be kept. */
bool selection_may_be_needed(const struct job *job);
/* Comes after the census. Leaves the run's curator with its marks, or idle. */
bool selection_passes(struct run *run, struct error *err);
/* After the last pass: fails if it has met other listed files than the first did. */
bool selection_confirm(const struct run *run, struct error *err);
void selection_free(struct run *run);

#endif
