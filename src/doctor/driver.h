/* Queries the NVIDIA driver directly, without the CUDA runtime. */
#ifndef SRC_DOCTOR_DRIVER_H
#define SRC_DOCTOR_DRIVER_H

#include "src/doctor/facts.h"

/* Fills in the driver's version and the GPUs' models from libcuda. Returns the status that a CUDA
 * runtime compatible with this driver would give. */
int driver_list_gpus(struct facts *facts);

/* Fills in the driver's release from the kernel module's version file at `path`, if it names
 * one. */
void driver_read_release(struct facts *facts, const char *path);

#endif
