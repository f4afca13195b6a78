/* Bits, lowest first, as floats of 0 and 1. */
#ifndef KERNELS_NUMERIC_BITS_H
#define KERNELS_NUMERIC_BITS_H

#include "kernels/compute.h"

enum {
    FLOATS_IN_A_LINE = 16,
};

/* Fills whole lines of 64 bytes, to which `out` is aligned. */
typedef void bit_expander(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache);
bit_expander *bit_expander_for(enum simd_level simd);
/* Comes before another thread may read what has bypassed the cache. */
void bits_settle(void);

bit_expander expand_bits_avx2, expand_bits_avx512;

#endif
