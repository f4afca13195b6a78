#ifndef KERNELS_SHOGI_FEATURES_CUDA_H
#define KERNELS_SHOGI_FEATURES_CUDA_H

#include "kernels/cuda/runtime.h"
#include "kernels/shogi/features.h"

CUDA_C_API int shogi_features_launch(const struct feature_job *job, void *stream);

#endif
