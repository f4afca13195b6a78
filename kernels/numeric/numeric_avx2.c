#include "kernels/simd/avx2.h"

typedef __m128i vhalf;

static ALWAYS_INLINE __m128i load_quarter(const uint8_t *bytes)
{
    return _mm_cvtsi64_si128((long long)load_le64(bytes));
}

static ALWAYS_INLINE vhalf low_half(vraw whole)
{
    return _mm256_castsi256_si128(whole);
}

static ALWAYS_INLINE vhalf high_half(vraw whole)
{
    return _mm256_extracti128_si256(whole, 1);
}

static ALWAYS_INLINE vraw join_halves(vhalf low, vhalf high)
{
    return _mm256_set_m128i(high, low);
}

/* Each word must fit in 16 bits. */
static ALWAYS_INLINE vhalf narrow_words(vwords words)
{
    return _mm_packus_epi32(low_half((vraw)words), high_half((vraw)words));
}

/* Returns a bit for each lane that equals `value`. */
static ALWAYS_INLINE unsigned lanes_equal_to(__m256d values, double value)
{
    return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(values, _mm256_set1_pd(value), _CMP_EQ_OQ));
}

#include "kernels/numeric/vector_counts.h"
#include "kernels/numeric/vector_scans.h"
#include "kernels/numeric/vector_sums.h"

const struct numeric_kernels numeric_avx2_kernels = {.sum_block = sum_block,
                                                     .sum_rows = sum_rows,
                                                     .decode_one_hot = decode_one_hot,
                                                     .count = count_numbers,
                                                     .skip = skip,
                                                     .cast_to_float = cast_to_float};
