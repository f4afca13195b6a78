/* The instruction that multiplies and adds pairs takes signed 16-bit numbers. A weight may be 2^15,
 * so the weights are negated, and the products are subtracted. */
#include <immintrin.h>

#include "kernels/pixels/resample_bytes.h"

enum {
    VECTOR = sizeof(__m256i),
    PREFETCH_DISTANCE = 512,
};

/* Mixes one vector of bytes from each row. */
static ALWAYS_INLINE void mix_vector(const uint8_t *from, size_t stride, const uint32_t *pairs,
                                     size_t rows, uint16_t *out)
{
    const int shift = WEIGHT_BITS - FRACTION_BITS;
    const __m256i zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(1 << (shift - 1));
    __m256i sums[4] = {half, half, half, half};
    for (size_t row = 0; row < rows; row += 2) {
        const __m256i upper = _mm256_loadu_si256((const void *)(from + row * stride));
        const __m256i lower =
            _mm256_loadu_si256((const void *)(from + min_u64(row + 1, rows - 1) * stride));
        /* A large step reads more rows at once than the CPU's own prefetching follows. */
        __builtin_prefetch(from + row * stride + PREFETCH_DISTANCE);
        __builtin_prefetch(from + min_u64(row + 1, rows - 1) * stride + PREFETCH_DISTANCE);
        const __m256i weights = _mm256_set1_epi32((int)pairs[row / 2]);
        const __m256i low = _mm256_unpacklo_epi8(upper, lower);
        const __m256i high = _mm256_unpackhi_epi8(upper, lower);
        const __m256i values[4] = {_mm256_unpacklo_epi8(low, zero), _mm256_unpackhi_epi8(low, zero),
                                   _mm256_unpacklo_epi8(high, zero),
                                   _mm256_unpackhi_epi8(high, zero)};
        for (size_t i = 0; i < 4; i++)
            sums[i] = _mm256_sub_epi32(sums[i], _mm256_madd_epi16(values[i], weights));
    }
    for (size_t i = 0; i < 2; i++) {
        const __m256i packed = _mm256_packus_epi32(_mm256_srli_epi32(sums[2 * i], shift),
                                                   _mm256_srli_epi32(sums[2 * i + 1], shift));
        _mm256_storeu2_m128i((void *)(out + 16 + 8 * i), (void *)(out + 8 * i), packed);
    }
}

size_t mix_rows_avx2(const uint8_t *from, size_t stride, const uint16_t *weights, size_t rows,
                     size_t length, uint16_t *out)
{
    if (length < VECTOR)
        return 0;
    uint32_t pairs[MAX_FIXED_STEP + 1] = {0};
    for (size_t row = 0; row < rows; row++)
        pairs[row / 2] |= (uint32_t)(uint16_t)-weights[row] << row % 2 * 16;
    for (size_t start = 0; start < length; start += VECTOR) {
        const size_t at = min_u64(start, length - VECTOR); /* The last two vectors may overlap. */
        mix_vector(from + at, stride, pairs, rows, out + at);
    }
    return length;
}

/* The values are lowered by 2^15 to make them signed. As the weights add up to 1, the sums start
 * that much higher. */
void mix_rgb_columns_avx2(const struct row_filter *filter, const uint16_t *row, uint8_t *out)
{
    const int shift = WEIGHT_BITS + FRACTION_BITS;
    const __m128i start = _mm_set1_epi32((1 << (15 + WEIGHT_BITS)) + (1 << (shift - 1)));
    const __m128i by_channel = _mm_setr_epi8(0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11, 0, 0, 0, 0);
    const __m128i low_bytes = _mm_set1_epi32(0x0c080400), sign = _mm_set1_epi16(INT16_MIN);
    const struct row_filter own = *filter; /* Stores to `out` cannot change a copy. */
    for (size_t x = 0; x < own.width; x++, out += 3) {
        const uint16_t *from = row + 3 * own.taps[x].first;
        const uint16_t *weights = own.weights + x * own.weight_stride;
        __m128i sums = start;
        for (size_t i = 0; i < own.pair_count; i++, from += 6, weights += 2) {
            const __m128i values =
                _mm_shuffle_epi8(_mm_loadu_si128((const void *)from), by_channel);
            const __m128i pair = _mm_set1_epi32((int)load_le32((const uint8_t *)weights));
            sums = _mm_sub_epi32(
                sums, _mm_madd_epi16(values ^ sign, _mm_sub_epi16(_mm_setzero_si128(), pair)));
        }
        const int rgb = _mm_cvtsi128_si32(_mm_shuffle_epi8(_mm_srli_epi32(sums, shift), low_bytes));
        store_le16(out, (uint16_t)rgb);
        out[2] = (uint8_t)(rgb >> 16);
    }
}
