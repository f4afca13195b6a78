/* Asks the NVIDIA driver without the CUDA runtime. */
#ifndef SRC_DOCTOR_DRIVER_H
#define SRC_DOCTOR_DRIVER_H

#include "src/doctor/facts.h"

/* Fills in the driver's version and the GPUs' models from libcuda itself. Returns the status that
 * a runtime which suits this driver would give. */
int driver_list_gpus(struct facts *facts);

/* Fills in the release from the kernel module's banner, if there is one in the file. */
void driver_read_release(struct facts *facts, const char *path);

#endif
