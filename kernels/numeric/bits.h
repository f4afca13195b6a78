/* Bits, lowest first, as floats of 0 and 1. */
#ifndef KERNELS_NUMERIC_BITS_H
#define KERNELS_NUMERIC_BITS_H

#include "kernels/compute.h"

enum {
    FLOATS_IN_A_LINE = 16,
};

/* Works in whole lines of 64 bytes, to which `out` is aligned, so it may do up to 15 more. */
void bits_to_floats(enum simd_level simd, const uint8_t *bits, size_t count, float *out,
                    bool bypasses_cache);

void bits_to_floats_avx2(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache);
void bits_to_floats_avx512(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache);

#endif
