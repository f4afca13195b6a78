#ifndef KERNELS_SHOGI_SCREEN_CUDA_H
#define KERNELS_SHOGI_SCREEN_CUDA_H

#include "kernels/cuda/runtime.h"
#include "kernels/shogi/record.h"

/* Small enough to travel as a kernel argument. */
struct shogi_screen_job {
    struct shogi_layout layout;
    struct shogi_decoder decoder;
};

/* A gpu_launcher whose job is a shogi_screen_job. */
CUDA_C_API int shogi_screen_launch(const void *job, const uint8_t *records, size_t count,
                                   uint8_t *marks, void *stream);

#endif
