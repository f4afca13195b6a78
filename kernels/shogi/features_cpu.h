#ifndef KERNELS_SHOGI_FEATURES_CPU_H
#define KERNELS_SHOGI_FEATURES_CPU_H

#include "kernels/compute.h"
#include "kernels/shogi/features.h"

void shogi_features_expand(enum simd_level simd, const struct feature_job *job);

#endif
