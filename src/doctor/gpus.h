#ifndef SRC_DOCTOR_GPUS_H
#define SRC_DOCTOR_GPUS_H

#include "src/doctor/facts.h"

/* Gathers the facts about the driver and lists the GPUs. It creates no CUDA context. */
void gpus_list(struct facts *facts);
/* Measures each GPU's memory, runs a test kernel and times copies, if our CUDA runtime works. From
 * then on the process holds a context on each GPU. */
bool gpus_test(struct facts *facts, struct error *err);

#endif
