/* Extra passes over the inputs of a family whose verdicts or output depend on all of its records:
 * class names, outlying labels, image sizes. */
#ifndef SRC_COMMANDS_PRESCAN_H
#define SRC_COMMANDS_PRESCAN_H

#include "src/pipeline/run.h"

/* Reads labels and shapes, and updates the dataset. The inputs' formats must be known. */
bool prescan_pass(struct run *run, struct error *err);
/* Updates the dataset from the main pass instead. Sets `needs_repeat` if a second pass would find
 * more. */
bool prescan_after_pass(struct run *run, bool *needs_repeat, struct error *err);

#endif
