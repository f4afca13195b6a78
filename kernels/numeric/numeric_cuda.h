#ifndef KERNELS_NUMERIC_NUMERIC_CUDA_H
#define KERNELS_NUMERIC_NUMERIC_CUDA_H

#include "kernels/cuda/runtime.h"
#include "kernels/numeric/order.h"

struct numeric_blocks_job {
    struct block_plan block_plan;
    size_t first_block;
    size_t first_element; /* The index of the first element in the device's buffer. */
};

struct numeric_rows_job {
    enum dtype dtype;
    size_t width;
};

/* For these two gpu_launchers, `count` is the number of output bytes. The first writes a struct
 * sums for each channel of each block, and the second a double for each row. */
CUDA_C_API int numeric_blocks_launch(const void *job, const uint8_t *records, size_t count,
                                     uint8_t *marks, void *stream);
CUDA_C_API int numeric_rows_launch(const void *job, const uint8_t *records, size_t count,
                                   uint8_t *marks, void *stream);

#endif
