/* --resume. Every conversion of files to shards keeps a trail beside its staged output. */
#ifndef SRC_COMMANDS_RESUME_H
#define SRC_COMMANDS_RESUME_H

#include "src/pipeline/run.h"

/* After the census. Fails if a trail is there of a run with other inputs or options. */
bool resume_begin(struct run *run, struct error *err);
/* The run has come to a verdict, so its trail may go. */
void resume_end(struct run *run);

#endif
