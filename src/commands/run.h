/* The steps of check, clean and convert. */
#ifndef SRC_COMMANDS_RUN_H
#define SRC_COMMANDS_RUN_H

#include "src/pipeline/run.h"

/* With SV_ERROR the reason is in the job. */
sv_status run_dataset(struct run *run);
/* Discards any output that was not published. */
void run_free(struct run *run);

#endif
