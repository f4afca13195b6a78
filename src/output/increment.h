/* Implements --skip-existing, which adds the files of new inputs to an existing mirror. */
#ifndef SRC_OUTPUT_INCREMENT_H
#define SRC_OUTPUT_INCREMENT_H

#include "src/output/plan.h"
#include "src/output/staging.h"

/* Skips each input whose file is already in the target, and fails if that file was made from other
 * data. `outdated` gets the sorted names of the files whose inputs have changed since. */
bool skip_existing(const struct plan *plan, const struct staging *staging, const struct job *job,
                   const struct input_list *inputs, struct buffer *outdated, struct error *err);
/* Moves each file of `listing` from the staged folder into the target, which exists. */
bool publish_increment(const struct staging *staging, const struct buffer *listing,
                       const struct buffer *outdated, struct error *err);

#endif
