#include "kernels/simd/avx512.h"

typedef __m256i vhalf;

static ALWAYS_INLINE __m128i load_quarter(const uint8_t *bytes)
{
    return load_16(bytes);
}

static ALWAYS_INLINE vhalf low_half(vraw whole)
{
    return _mm512_castsi512_si256(whole);
}

static ALWAYS_INLINE vhalf high_half(vraw whole)
{
    return _mm512_extracti64x4_epi64(whole, 1);
}

static ALWAYS_INLINE vraw join_halves(vhalf low, vhalf high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

/* Each word must fit in 16 bits. */
static ALWAYS_INLINE vhalf narrow_words(vwords words)
{
    return _mm512_cvtepi32_epi16((vraw)words);
}

/* Returns a bit for each lane that equals `value`. */
static ALWAYS_INLINE unsigned lanes_equal_to(__m512d values, double value)
{
    return _mm512_cmp_pd_mask(values, _mm512_set1_pd(value), _CMP_EQ_OQ);
}

#include "kernels/numeric/vector_counts.h"
#include "kernels/numeric/vector_scans.h"
#include "kernels/numeric/vector_sums.h"

const struct numeric_kernels numeric_avx512_kernels = {.sum_block = sum_block,
                                                       .sum_rows = sum_rows,
                                                       .decode_one_hot = decode_one_hot,
                                                       .count = count_numbers,
                                                       .skip = skip,
                                                       .cast_to_float = cast_to_float};
