/* A stamp is a hash of files' names, sizes and times. It tells whether they have changed. */
#ifndef SRC_COMMANDS_STAMP_H
#define SRC_COMMANDS_STAMP_H

#include "src/pipeline/run.h"

/* Covers the inputs, and the files that the options name as part of the dataset. */
uint64_t stamp_of_run(const struct run *run);
/* Returns the value for sv_report_stamp. Call this after a run that gave a verdict. */
uint64_t stamp_for_report(const struct run *run);

#endif
