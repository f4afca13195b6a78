/* Implements --resume. Every conversion of files to shards keeps a log beside its staged output. */
#ifndef SRC_COMMANDS_RESUME_H
#define SRC_COMMANDS_RESUME_H

#include "src/pipeline/run.h"

/* Call this after the prescan. Fails if an existing log is from other inputs or options. */
bool resume_begin(struct run *run, struct error *err);
/* Call this once the run has a verdict. It allows the log to be removed. */
void resume_end(struct run *run);

#endif
