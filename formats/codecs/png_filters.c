/* A byte depends on the pixels to its left and above it, so one row leaves little for vector
 * instructions to do. Here each lane of a vector takes a row of its own. The band's memory holds
 * the row above the band, and then the rows, each shifted one pixel further to the right. A column
 * of that memory therefore depends only on earlier columns. */
#include "formats/codecs/png_filters.h"

enum filter {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
};

enum {
    MAX_PIXEL_SIZE = 8,
    CACHE_LINE = 64,
};

/* An odd number of cache lines keeps the rows from competing for one set of the cache. */
static size_t stride_of(size_t row_size)
{
    const size_t lines = (row_size + (size_t)BAND_ROWS * MAX_PIXEL_SIZE) / CACHE_LINE + 1;
    return (lines | 1) * CACHE_LINE;
}

size_t png_band_size(size_t row_size)
{
    return (1 + BAND_ROWS) * stride_of(row_size);
}

void png_band_start(struct png_band *band, uint8_t *memory, size_t row_size, size_t pixel_size)
{
    *band = (struct png_band){memory, row_size, pixel_size, .stride = stride_of(row_size)};
    memset(memory, 0, png_band_size(row_size));
}

#ifdef __SSE2__
#include <emmintrin.h>

static ALWAYS_INLINE void transpose_tile(__m128i *tile)
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        __m128i mixed[BAND_ROWS];
#pragma GCC unroll 8
        for (size_t i = 0; i < BAND_ROWS / 2; i++) {
            mixed[2 * i] = _mm_unpacklo_epi8(tile[i], tile[i + BAND_ROWS / 2]);
            mixed[2 * i + 1] = _mm_unpackhi_epi8(tile[i], tile[i + BAND_ROWS / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < BAND_ROWS; i++)
            tile[i] = mixed[i];
    }
}

static ALWAYS_INLINE __m128i choose(__m128i mask, __m128i if_set, __m128i otherwise)
{
    return (mask & if_set) | (~mask & otherwise);
}

/* The distances are the PNG standard's pa, pb and pc. The last is the sum of the others if `left`
 * and `up` lie on the same side of `corner`, and is then taken as 255, because it cannot win. */
static ALWAYS_INLINE __m128i paeth(__m128i left, __m128i up, __m128i corner)
{
    const __m128i zero = _mm_setzero_si128();
    const __m128i up_excess = _mm_subs_epu8(up, corner), left_excess = _mm_subs_epu8(left, corner);
    const __m128i to_left = up_excess | _mm_subs_epu8(corner, up);
    const __m128i to_up = left_excess | _mm_subs_epu8(corner, left);
    const __m128i same_side =
        _mm_cmpeq_epi8(_mm_cmpeq_epi8(up_excess, zero), _mm_cmpeq_epi8(left_excess, zero));
    const __m128i least = _mm_min_epu8(to_left, to_up);
    const __m128i to_corner = _mm_sub_epi8(_mm_max_epu8(to_left, to_up), least) | same_side;
    return choose(_mm_cmpeq_epi8(_mm_min_epu8(least, to_corner), least),
                  choose(_mm_cmpeq_epi8(least, to_left), left, up), corner);
}

static ALWAYS_INLINE __m128i average(__m128i left, __m128i up)
{
    return _mm_sub_epi8(_mm_avg_epu8(left, up), (left ^ up) & _mm_set1_epi8(1));
}

static bool unfilter_columns(const struct png_band *band, const uint8_t *filters)
{
    const __m128i numbers = _mm_loadu_si128((const __m128i *)filters);
    const __m128i is_sub = _mm_cmpeq_epi8(numbers, _mm_set1_epi8(FILTER_SUB));
    const __m128i is_up = _mm_cmpeq_epi8(numbers, _mm_set1_epi8(FILTER_UP));
    const __m128i is_average = _mm_cmpeq_epi8(numbers, _mm_set1_epi8(FILTER_AVERAGE));
    const __m128i is_paeth = _mm_cmpeq_epi8(numbers, _mm_set1_epi8(FILTER_PAETH));
    const bool needs_paeth = _mm_movemask_epi8(is_paeth) != 0;
    const size_t stride = band->stride, pixel_size = band->pixel_size;
    const uint8_t *above = band->memory, *end = above + band->row_size + BAND_ROWS * pixel_size;
    /* Each holds the last columns of the previous tile, and then those of this one. */
    __m128i results[MAX_PIXEL_SIZE + BAND_ROWS] = {0}, ups[MAX_PIXEL_SIZE + BAND_ROWS] = {0};
    for (uint8_t *first = band->memory + stride; above < end;
         above += BAND_ROWS, first += BAND_ROWS) {
        __m128i tile[BAND_ROWS];
        for (size_t i = 0; i < BAND_ROWS; i++)
            tile[i] = _mm_loadu_si128((const __m128i *)(first + i * stride));
        transpose_tile(tile);
        for (size_t i = 0; i < BAND_ROWS; i++) {
            const __m128i left = results[i];
            const __m128i up = _mm_slli_si128(left, 1) | _mm_cvtsi32_si128(above[i]);
            const __m128i simple =
                (is_sub & left) | (is_up & up) | (is_average & average(left, up));
            tile[i] = _mm_add_epi8(tile[i], simple);
            if (needs_paeth)
                tile[i] = _mm_add_epi8(tile[i], is_paeth & paeth(left, up, ups[i]));
            results[pixel_size + i] = tile[i];
            ups[pixel_size + i] = up;
        }
        memcpy(results, results + BAND_ROWS, MAX_PIXEL_SIZE * sizeof *results);
        memcpy(ups, ups + BAND_ROWS, MAX_PIXEL_SIZE * sizeof *ups);
        transpose_tile(tile);
        for (size_t i = 0; i < BAND_ROWS; i++)
            _mm_storeu_si128((__m128i *)(first + i * stride), tile[i]);
    }
    return true;
}
#else
static bool unfilter_columns(const struct png_band *band, const uint8_t *filters)
{
    (void)band, (void)filters;
    return false;
}
#endif

bool png_unfilter(struct png_band *band, const uint8_t *filtered, size_t count)
{
    uint8_t filters[BAND_ROWS] = {0};
    for (size_t y = 0; y < count; y++) {
        band->rows[y] = filtered + y * (1 + band->row_size) + 1;
        filters[y] = band->rows[y][-1];
        if (filters[y] > FILTER_PAETH)
            return false;
    }
    if (!all_zero(filters, count)) {
        for (size_t y = 0; y < count; y++)
            band->rows[y] = memcpy(band->memory + (1 + y) * band->stride + y * band->pixel_size,
                                   band->rows[y], band->row_size);
        if (!unfilter_columns(band, filters))
            return false;
    }
    memcpy(band->memory, band->rows[count - 1], band->row_size);
    return true;
}
