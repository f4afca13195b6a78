/* Reads, checks and writes all inputs on several threads, with results in input order. */
#ifndef SRC_PIPELINE_PIPELINE_H
#define SRC_PIPELINE_PIPELINE_H

#include "src/pipeline/run.h"

/* On failure the job is stopped, and holds the reason. */
bool pipeline_run(struct run *run, const struct pass *pass);

#endif
