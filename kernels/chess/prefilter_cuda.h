#ifndef KERNELS_CHESS_PREFILTER_CUDA_H
#define KERNELS_CHESS_PREFILTER_CUDA_H

#include "kernels/chess/record.h"
#include "kernels/cuda/runtime.h"

/* A gpu_launcher whose job is an enum chess_packing. */
CUDA_C_API int chess_prefilter_launch(const void *job, const uint8_t *records, size_t count,
                                      uint8_t *marks, void *stream);

#endif
