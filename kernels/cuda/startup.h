#ifndef KERNELS_CUDA_STARTUP_H
#define KERNELS_CUDA_STARTUP_H

#include "base/error.h"

/* Starts CUDA and runs a kernel on the device, as only that proves it usable.
 * On failure `err` names the cause. */
bool gpu_start(int device_index, struct error *err);

#endif
