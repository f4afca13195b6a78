/* Splits the square in each lane into its file and rank. The results are meaningless for a value
 * that is no square. */
#ifndef KERNELS_SHOGI_LANES_SQUARES_H
#define KERNELS_SHOGI_LANES_SQUARES_H

#if LANES == 64
#define NINE_OF(file) file, file, file, file, file, file, file, file, file

static ALWAYS_INLINE vbytes divide_by_nine(vbytes square)
{
    const vbytes files[2] = {
        {NINE_OF(0), NINE_OF(1), NINE_OF(2), NINE_OF(3), NINE_OF(4), NINE_OF(5), NINE_OF(6), 7},
        {7, 7, 7, 7, 7, 7, 7, 7, NINE_OF(8)},
    };
    return look_up_128(files, square);
}
#else
/* Multiplies by 57/512, which gives the exact quotient for all 81 squares. Even and odd bytes are
 * multiplied separately. */
static ALWAYS_INLINE vbytes divide_by_nine(vbytes square)
{
    typedef uint16_t vpairs __attribute__((vector_size(LANES)));
    vpairs even = (vpairs)_mm256_maddubs_epi16((__m256i)square, _mm256_set1_epi16(57));
    vpairs odd = (vpairs)_mm256_maddubs_epi16((__m256i)square, _mm256_set1_epi16(57 << 8));
    return (vbytes)(even >> 9 | (odd >> 1 & 0xff00));
}
#endif

struct place_lanes {
    vbytes square, file, rank;
};

static ALWAYS_INLINE struct place_lanes place_of(vbytes square)
{
    vbytes file = divide_by_nine(square);
    vbytes nine_times = BYTE_TABLE(0, 9, 18, 27, 36, 45, 54, 63, 72, 0, 0, 0, 0, 0, 0, 0);
    return (struct place_lanes){
        .square = square, .file = file, .rank = square - look_up(nine_times, file)};
}

#endif
