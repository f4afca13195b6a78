/* Applies --baseline and --min-records to a run. */
#ifndef SRC_BASELINE_GATE_H
#define SRC_BASELINE_GATE_H

#include "src/results/run_result.h"

/* Sets the job's baseline, before any data is read. */
bool gate_prepare(struct job *job, struct error *err);
/* Adds to the ledger's findings, notes and failure, and to `lines` unless that is NULL. */
void gate_conclude(struct run_result *run_result, const struct job *job, struct buffer *lines);

#endif
