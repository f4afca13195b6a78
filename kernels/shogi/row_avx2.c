#include "kernels/simd/avx2.h"

#include "kernels/shogi/lanes_rows.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)
/* The vector of the late squares ends with the board. */
#define LATE_START (SHOGI_SQUARES - LANES)

static ALWAYS_INLINE uint64_t find_in(const uint8_t *squares, int piece)
{
    return lane_bits(equal(load_bytes(squares), splat(piece)));
}

static ALWAYS_INLINE struct square_bits find_squares(const uint8_t *board, int piece)
{
    return (struct square_bits){find_in(board, piece) | find_in(board + LANES, piece) << LANES,
                                find_in(board + LATE_START, piece) >> (EARLY_SQUARES - LATE_START)};
}

/* Takes eight squares at a time. The last load reaches into the row's hands. */
static ALWAYS_INLINE void list_pieces(const uint8_t *board, struct square_bits chosen,
                                      struct board_list *list)
{
    size_t count = 0;
    memset(list->piece, 0, LISTED_SLOTS);
#pragma GCC unroll 11
    for (unsigned first = 0; first < SHOGI_SQUARES; first += 8) {
        const uint64_t bits = (first < EARLY_SQUARES ? chosen.early : chosen.late) >> first % 64;
        const uint64_t bytes = _pdep_u64(bits, EACH_BYTE) * UINT8_MAX;
        store_le64(list->piece + count, _pext_u64(load_le64(board + first), bytes));
        store_le64(list->square + count,
                   _pext_u64(UINT64_C(0x0706050403020100) + first * EACH_BYTE, bytes));
        count += (size_t)count_bits(bits & UINT8_MAX);
    }
}

void shogi_prefilter_rows_avx2(const struct shogi_row *rows, struct shogi_row_marks *marks)
{
    prefilter_rows(rows, marks);
}
