/* Learns from a pass what a family must know of all of its records, and updates the dataset. */
#ifndef SRC_PIPELINE_PRESCAN_H
#define SRC_PIPELINE_PRESCAN_H

#include "src/pipeline/run.h"

/* Reads labels and shapes, again if a schema was guessed wrongly. The inputs' formats must be
 * known. If `only` is not NULL, inputs of other formats are left out. */
bool prescan_inputs(struct run *run, const struct format *only, struct error *err);

/* Call this after a full pass into `run->run_result`. It sets `needs_repeat` if a schema was
 * guessed wrongly, or if another pass would find more. If the inputs cannot be read again, a wrong
 * guess is a finding instead. */
bool review_pass(struct run *run, bool *needs_repeat, struct error *err);
/* Masks are judged by what most of them are like. If the main pass cannot be repeated, this reads
 * them once before it. */
bool find_norms_first(struct run *run, struct error *err);
/* Call it before a run with outputs starts again, once those are closed. */
void forget_prescan(struct run *run);

/* Repeats a full pass that writes nothing, until review_pass is content. */
bool pipeline_run_until_settled(struct run *run, const struct pass *pass, struct error *err);

#endif
