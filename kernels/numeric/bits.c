#include "kernels/numeric/bits.h"

#define NIBBLE(n)                                                                                  \
    {                                                                                              \
        (n) & 1, (n) >> 1 & 1, (n) >> 2 & 1, (n) >> 3                                              \
    }
#define NIBBLES(n) NIBBLE(n), NIBBLE((n) + 1), NIBBLE((n) + 2), NIBBLE((n) + 3)

static void expand_bits(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache)
{
    static const float nibbles[16][4] = {NIBBLES(0), NIBBLES(4), NIBBLES(8), NIBBLES(12)};
    (void)bypasses_cache;
    for (size_t i = 0; i < 2 * lines; i++) {
        memcpy(out + 8 * i, nibbles[bits[i] & 15], sizeof *nibbles);
        memcpy(out + 8 * i + 4, nibbles[bits[i] >> 4], sizeof *nibbles);
    }
}

bit_expander *bit_expander_for(enum simd_level simd)
{
#ifdef __x86_64__
    if (simd != SIMD_PORTABLE)
        return simd == SIMD_AVX512 ? expand_bits_avx512 : expand_bits_avx2;
#endif
    (void)simd;
    return expand_bits;
}

void bits_fence(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}
