/* In some formats the first records vote on what all must be, and those that remain may vote
 * otherwise. So such a file is checked once more before it is published. */
#ifndef SRC_COMMANDS_RECHECK_H
#define SRC_COMMANDS_RECHECK_H

#include "src/pipeline/run.h"

/* Once the output is staged. Fails unless it has just the records that were written, all good. */
bool recheck_output(struct run *run, struct error *err);

#endif
