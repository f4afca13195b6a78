#ifndef KERNELS_SHOGI_CHECK_CUDA_H
#define KERNELS_SHOGI_CHECK_CUDA_H

#include "kernels/cuda/records_cuda.h"
#include "kernels/shogi/stats.h"

/* The jobs are small enough to be passed as kernel arguments. */
struct shogi_find_job {
    struct shogi_layout layout;
    struct shogi_decoder decoder;
};

struct shogi_count_job {
    struct shogi_find_job format;
    struct game_filters filters;
    uint64_t uncounted;
};

/* The two gpu_records_launchers of kernels/cuda/records.h. */
CUDA_C_API int shogi_find_launch(const void *job, struct gpu_records batch, void *stream);
CUDA_C_API int shogi_count_launch(const void *job, struct gpu_records batch, void *stream);

#endif
