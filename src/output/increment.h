/* --skip-existing: adds the new inputs' files to a mirror that may be there already. */
#ifndef SRC_OUTPUT_INCREMENT_H
#define SRC_OUTPUT_INCREMENT_H

#include "src/output/plan.h"
#include "src/output/staging.h"

/* Marks the inputs whose files are in the target as skipped, and fails if such a file was made from
 * something else. `outdated` gets the sorted names of the files whose inputs have grown since. */
bool skip_existing(const struct plan *plan, const struct staging *staging, const struct job *job,
                   const struct input_list *inputs, struct buffer *outdated, struct error *err);
/* Moves each file of `listing` from the staged folder into the target, which exists. */
bool publish_increment(const struct staging *staging, const struct buffer *listing,
                       const struct buffer *outdated, struct error *err);

#endif
