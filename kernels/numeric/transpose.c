#include "kernels/numeric/transpose.h"

#ifdef __x86_64__
#include <emmintrin.h>

/* Takes items from the first or the second halves of `a` and `b` in turn. */
static ALWAYS_INLINE __m128i interleave(__m128i a, __m128i b, size_t size, bool is_second)
{
    switch (size) {
    case 1:
        return is_second ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    case 2:
        return is_second ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    case 4:
        return is_second ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
    default:
        return is_second ? _mm_unpackhi_epi64(a, b) : _mm_unpacklo_epi64(a, b);
    }
}

/* A tile is a square with one vector for each row. Interleaving its two halves log2(side) times
 * transposes it. */
static ALWAYS_INLINE void transpose_tile(uint8_t *to, size_t to_stride, const uint8_t *from,
                                         size_t from_stride, size_t size)
{
    const size_t side = sizeof(__m128i) / size;
    __m128i lines[sizeof(__m128i)];
    __m128i mixed[sizeof(__m128i)];
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        memcpy(&lines[i], from + i * from_stride, sizeof *lines);
#pragma GCC unroll 4
    for (size_t done = 1; done < side; done *= 2) {
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            mixed[i] = interleave(lines[i / 2], lines[(i + side) / 2], size, i % 2);
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        memcpy(to + i * to_stride, &lines[i], sizeof *lines);
}

static ALWAYS_INLINE void transpose_tiles(uint8_t *to, size_t to_stride, const uint8_t *from,
                                          size_t from_stride, size_t rows, size_t columns,
                                          size_t size)
{
    const size_t side = sizeof(__m128i) / size;
    for (size_t row = 0; row + side <= rows; row += side) {
        for (size_t column = 0; column + side <= columns; column += side)
            transpose_tile(to + row * to_stride + column * size, to_stride,
                           from + column * from_stride + row * size, from_stride, size);
    }
}
#endif

void transpose_items(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                     size_t rows, size_t columns, size_t size)
{
    size_t tiled_rows = 0;
    size_t tiled_columns = 0;
#ifdef __x86_64__
    if (size == 1)
        transpose_tiles(to, to_stride, from, from_stride, rows, columns, 1);
    else if (size == 2)
        transpose_tiles(to, to_stride, from, from_stride, rows, columns, 2);
    else if (size == 4)
        transpose_tiles(to, to_stride, from, from_stride, rows, columns, 4);
    else if (size == 8)
        transpose_tiles(to, to_stride, from, from_stride, rows, columns, 8);
    if (size == 1 || size == 2 || size == 4 || size == 8) {
        tiled_rows = rows - rows % (sizeof(__m128i) / size);
        tiled_columns = columns - columns % (sizeof(__m128i) / size);
    }
#endif
    for (size_t column = tiled_rows == rows ? tiled_columns : 0; column < columns; column++) {
        const size_t done = column < tiled_columns ? tiled_rows : 0;
        copy_strided(to + done * to_stride + column * size, to_stride,
                     from + column * from_stride + done * size, size, rows - done, size);
    }
}
