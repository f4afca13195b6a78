/* Gathers the facts about the driver and the GPUs. */
#ifndef SRC_DOCTOR_GPUS_H
#define SRC_DOCTOR_GPUS_H

#include "src/doctor/facts.h"

/* Takes no GPU for itself. */
void gpus_list(struct facts *facts);
/* Measures each one's memory, runs a kernel and times copies, if our runtime can. The process
 * holds a context on each from then on. */
bool gpus_test(struct facts *facts, struct error *err);

#endif
