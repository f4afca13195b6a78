#include "kernels/simd/avx512.h"

#include "kernels/shogi/lanes_rows.h"

/* The vector of the late squares ends with the board. */
#define LATE_START (SHOGI_SQUARES - LANES)

static ALWAYS_INLINE struct square_bits find_squares(const uint8_t *board, int piece)
{
    return (struct square_bits){equal(load_bytes(board), splat(piece)),
                                equal(load_bytes(board + LATE_START), splat(piece)) >>
                                    (EARLY_SQUARES - LATE_START)};
}

static ALWAYS_INLINE void store_chosen(uint8_t *to, vmask chosen, vbytes values)
{
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi8(chosen, (vraw)values));
}

static ALWAYS_INLINE void list_pieces(const uint8_t *board, struct square_bits chosen,
                                      struct board_list *list)
{
#define FOUR_FROM(n) 4 * (n), 4 * (n) + 1, 4 * (n) + 2, 4 * (n) + 3
    const vbytes squares = {SIXTEEN_OF(FOUR_FROM)};
    const vmask late = chosen.late << (EARLY_SQUARES - LATE_START);
    const int count = count_bits(chosen.early);
    store_chosen(list->piece, chosen.early, load_bytes(board));
    store_chosen(list->piece + count, late, load_bytes(board + LATE_START));
    store_chosen(list->square, chosen.early, squares);
    store_chosen(list->square + count, late, squares + LATE_START);
}

void shogi_prefilter_rows_avx512(const struct shogi_row *rows, struct shogi_row_marks *marks)
{
    prefilter_rows(rows, marks);
}
