/* Reads, checks and writes all inputs on several threads, with results in input order. */
#ifndef SRC_ENGINE_PIPELINE_H
#define SRC_ENGINE_PIPELINE_H

#include "src/engine/run.h"

/* On failure the job is stopped, and holds the reason. */
bool pipeline_run(struct run *run);

#endif
