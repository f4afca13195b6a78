#ifndef KERNELS_CHESS_CHECK_CUDA_H
#define KERNELS_CHESS_CHECK_CUDA_H

#include "kernels/chess/stats.h"
#include "kernels/cuda/records_cuda.h"

struct chess_count_job {
    enum chess_packing packing;
    struct chess_counter counter; /* Each thread gives its own copy the device's pointers. */
    struct game_filters filters;
};

/* The two gpu_records_launchers of kernels/cuda/records.h. The first one's job is an enum
 * chess_packing. */
CUDA_C_API int chess_find_launch(const void *job, struct gpu_records batch, void *stream);
CUDA_C_API int chess_count_launch(const void *job, struct gpu_records batch, void *stream);

#endif
