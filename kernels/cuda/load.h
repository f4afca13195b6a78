/* Whether a GPU has room for work that the user has not asked to put there. */
#ifndef KERNELS_CUDA_LOAD_H
#define KERNELS_CUDA_LOAD_H

#include "base/bytes.h"

/* False if the GPU is busy or nearly full, or if the driver cannot tell. It asks the driver's NVML
 * library, because asking CUDA needs a context, which itself takes about 500 MiB of the card. */
bool gpu_is_idle(int index);

#endif
