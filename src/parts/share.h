/* Which of the inputs' bytes belong to the part that --part names. */
#ifndef SRC_PARTS_SHARE_H
#define SRC_PARTS_SHARE_H

#include "src/engine/run.h"

enum {
    MOST_PARTS = 100000,
};

/* The setter of --part. */
bool set_part(struct sv_options *options, const char *value, struct error *err);
/* Fails if the job is a part, and has an option that needs the whole dataset. */
bool part_suits_options(const struct job *job, struct error *err);

/* Comes once all is prepared for the whole dataset, and leaves a part's share as the run's inputs.
 * Does nothing in any other run. */
bool share_take(struct run *run, struct error *err);

#endif
