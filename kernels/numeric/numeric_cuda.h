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

enum {
    MAX_LIMIT_EXCEPTIONS = 8,
};

struct value_limits {
    enum dtype dtype;
    bool must_be_finite;
    double low, high; /* They apply to finite values. */
    bool has_classes; /* Each value must be whole and from 0 to `last_class`, or else ignored. */
    double last_class;
    size_t ignored_count;
    double ignored[MAX_LIMIT_EXCEPTIONS];
};

/* A gpu_launcher whose job is a struct value_limits. It reads `count` numbers, and sets the one
 * byte at `marks` to 1 if any is outside the limits. */
CUDA_C_API int numeric_limits_launch(const void *job, const uint8_t *records, size_t count,
                                     uint8_t *marks, void *stream);

/* For these two gpu_launchers, `count` is the number of output bytes. The first writes a struct
 * sums for each channel of each block, and the second a double for each row. */
CUDA_C_API int numeric_blocks_launch(const void *job, const uint8_t *records, size_t count,
                                     uint8_t *marks, void *stream);
CUDA_C_API int numeric_rows_launch(const void *job, const uint8_t *records, size_t count,
                                   uint8_t *marks, void *stream);

#endif
