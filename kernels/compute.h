/* The hardware that one worker runs its kernels on. */
#ifndef KERNELS_COMPUTE_H
#define KERNELS_COMPUTE_H

#include "kernels/cuda/lane.h"

enum simd_level {
    SIMD_PORTABLE,
    SIMD_AVX2,
    SIMD_AVX512,
    SIMD_LEVELS,
};

const char *simd_name(enum simd_level level);
/* The levels below the best are available too. */
enum simd_level simd_best(void);

struct compute {
    enum simd_level simd;
    struct gpu_lane *gpu; /* NULL on the CPU. */
    /* Time spent so far in CPU kernels that a GPU could have run. */
    double offloadable_seconds;
};

#endif
