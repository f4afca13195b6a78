/* Expands bits to floats of 0 and 1, starting with the lowest bit of each byte. */
#ifndef KERNELS_NUMERIC_BITS_H
#define KERNELS_NUMERIC_BITS_H

#include "kernels/compute.h"

enum {
    FLOATS_IN_A_LINE = 16,
};

/* Writes `lines` whole cache lines of 64 bytes. `out` must be aligned to 64 bytes. */
typedef void bit_expander(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache);
bit_expander *bit_expander_for(enum simd_level simd);
/* Call this before another thread reads floats that were written with `bypasses_cache`. */
void bits_fence(void);

bit_expander expand_bits_avx2, expand_bits_avx512;

#endif
