#include "kernels/numeric/bits.h"

#define NIBBLE(n)                                                                                  \
    {                                                                                              \
        (n) & 1, (n) >> 1 & 1, (n) >> 2 & 1, (n) >> 3                                              \
    }
#define NIBBLES(n) NIBBLE(n), NIBBLE((n) + 1), NIBBLE((n) + 2), NIBBLE((n) + 3)

void bits_to_floats(enum simd_level simd, const uint8_t *bits, size_t count, float *out,
                    bool bypasses_cache)
{
    static const float nibbles[16][4] = {NIBBLES(0), NIBBLES(4), NIBBLES(8), NIBBLES(12)};
    const size_t lines = (count + FLOATS_IN_A_LINE - 1) / FLOATS_IN_A_LINE;
#ifdef __x86_64__
    if (simd != SIMD_PORTABLE) {
        (simd == SIMD_AVX512 ? bits_to_floats_avx512 : bits_to_floats_avx2)(bits, lines, out,
                                                                            bypasses_cache);
        return;
    }
#else
    (void)simd, (void)bypasses_cache;
#endif
    for (size_t i = 0; i < 2 * lines; i++) {
        memcpy(out + 8 * i, nibbles[bits[i] & 15], sizeof *nibbles);
        memcpy(out + 8 * i + 4, nibbles[bits[i] >> 4], sizeof *nibbles);
    }
}
