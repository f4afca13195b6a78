#include <immintrin.h>

#include "kernels/numeric/bits.h"

static inline __m256 floats_of(uint8_t byte)
{
    const __m256i places = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    const __m256i set = _mm256_cmpeq_epi32(_mm256_set1_epi8((char)byte) & places, places);
    return _mm256_and_ps(_mm256_castsi256_ps(set), _mm256_set1_ps(1));
}

void expand_bits_avx2(const uint8_t *bits, size_t lines, float *out, bool bypasses_cache)
{
    for (size_t i = 0; !bypasses_cache && i < 2 * lines; i++)
        _mm256_store_ps(out + 8 * i, floats_of(bits[i]));
    for (size_t i = 0; bypasses_cache && i < 2 * lines; i++)
        _mm256_stream_ps(out + 8 * i, floats_of(bits[i]));
}
