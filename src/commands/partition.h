/* Works out which bytes of the inputs belong to the part that --part names. */
#ifndef SRC_COMMANDS_PARTITION_H
#define SRC_COMMANDS_PARTITION_H

#include "src/pipeline/run.h"

/* Fails if the job is a part, and has an option that needs the whole dataset. */
bool part_suits_options(const struct job *job, struct error *err);

/* Reduces the run's inputs to this part's. Call it after all steps that need the whole dataset.
 * Without --part it does nothing. */
bool take_partition(struct run *run, struct error *err);

#endif
