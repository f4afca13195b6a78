#include <immintrin.h>

#include "kernels/numeric/bits.h"

static inline __m512 line_of(const uint8_t *bits, size_t index)
{
    return _mm512_maskz_mov_ps(load_le16(bits + 2 * index), _mm512_set1_ps(1));
}

void expand_bits_avx512(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache)
{
    for (size_t i = 0; !bypasses_cache && i < lines; i++)
        _mm512_store_ps(out + FLOATS_IN_A_LINE * i, line_of(bits, i));
    for (size_t i = 0; bypasses_cache && i < lines; i++)
        _mm512_stream_ps(out + FLOATS_IN_A_LINE * i, line_of(bits, i));
}
