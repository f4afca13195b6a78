/* Which of the inputs' bytes belong to the part that --part names. */
#ifndef SRC_COMMANDS_PARTITION_H
#define SRC_COMMANDS_PARTITION_H

#include "src/pipeline/run.h"

/* Fails if the job is a part, and has an option that needs the whole dataset. */
bool part_suits_options(const struct job *job, struct error *err);

/* Comes once all is prepared for the whole dataset, and leaves a part's share as the run's inputs.
 * Does nothing in any other run. */
bool take_partition(struct run *run, struct error *err);

#endif
