/* Describes the hardware that one worker thread runs its kernels on. */
#ifndef KERNELS_COMPUTE_H
#define KERNELS_COMPUTE_H

#include "kernels/cuda/records.h"

enum simd_level {
    SIMD_PORTABLE,
    SIMD_AVX2,
    SIMD_AVX512,
    SIMD_LEVELS,
};

const char *simd_name(enum simd_level level);
/* Returns the best level that this CPU supports. It supports all lower levels too. */
enum simd_level simd_best(void);

struct compute {
    enum simd_level simd;
    struct gpu_queue *gpu; /* NULL if the worker uses only the CPU. */
    /* The time spent so far in CPU kernels that a GPU could have run. */
    double offloadable_seconds;
};

#endif
