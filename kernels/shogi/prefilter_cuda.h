#ifndef KERNELS_SHOGI_PREFILTER_CUDA_H
#define KERNELS_SHOGI_PREFILTER_CUDA_H

#include "kernels/cuda/runtime.h"
#include "kernels/shogi/record.h"

/* This is small enough to be passed as a kernel argument. */
struct shogi_prefilter_job {
    struct shogi_layout layout;
    struct shogi_decoder decoder;
};

/* A gpu_launcher whose job is a shogi_prefilter_job. */
CUDA_C_API int shogi_prefilter_launch(const void *job, const uint8_t *records, size_t count,
                                      uint8_t *marks, void *stream);

#endif
