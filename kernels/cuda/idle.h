/* Decides whether a GPU is idle enough to be used when the user has not asked for it. */
#ifndef KERNELS_CUDA_IDLE_H
#define KERNELS_CUDA_IDLE_H

#include "base/bytes.h"

/* Returns false if the GPU is busy or nearly full, or if the driver cannot tell. It asks the
 * driver's NVML library, because asking CUDA needs a context, which itself takes about 500 MiB of
 * GPU memory. */
bool gpu_is_idle(int index);

#endif
