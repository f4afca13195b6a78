/* Some formats infer their schema from their first records, so dropping or reordering records can
 * change it. Such an output is checked again before it is published. */
#ifndef SRC_COMMANDS_RECHECK_H
#define SRC_COMMANDS_RECHECK_H

#include "src/pipeline/run.h"

/* Fails unless the staged output reads back as the records that were written, all of them good. */
bool recheck_output(struct run *run, struct error *err);

#endif
