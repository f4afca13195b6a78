/* Applies --baseline and --min-records to a run. */
#ifndef SRC_BASELINE_GATE_H
#define SRC_BASELINE_GATE_H

#include "src/results/run_result.h"

/* Loads the baseline into the job. It runs first, so that a bad baseline fails before the work. */
bool gate_prepare(struct job *job, struct error *err);
/* Adds `reason` to the reasons why the run fails, unless it is empty, and frees it. */
void gate_add_failure(struct run_result *run_result, struct buffer *reason);
/* Adds findings, notes and reasons for failing to the result. Unless `lines` is NULL, the findings
 * are also appended to it, for --findings. */
void gate_conclude(struct run_result *run_result, const struct job *job, struct buffer *lines);

#endif
