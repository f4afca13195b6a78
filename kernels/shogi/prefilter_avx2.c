#include "kernels/shogi/codebook.h"
#include "kernels/simd/avx2.h"

/* AVX2 looks up only 16 entries at a time, so the tokens are split by length. */
struct token_table {
    vbytes five_bits;      /* Indexed by bits 1 to 4 of the token. */
    vbytes three_or_seven; /* Entries 0 to 3 go by bits 1 and 2, and 8 to 15 by bits 4 to 6. */
};

struct token_tables {
    struct token_table on_board, off_board;
};

static inline struct token_table split_table(const uint8_t *pieces)
{
    struct token_table table = {.five_bits = {0}, .three_or_seven = {0}};
    for (int lane = 0; lane < LANES; lane++) {
        int index = lane % 16;
        table.five_bits[lane] = pieces[index << 1 | 1];
        table.three_or_seven[lane] = pieces[index < 8 ? index << 1 : (index - 8) << 4 | 15];
    }
    return table;
}

static inline struct token_tables prepare_token_tables(const struct shogi_decoder *decoder)
{
    return (struct token_tables){.on_board = split_table(decoder->on_board),
                                 .off_board = split_table(decoder->off_board)};
}

static ALWAYS_INLINE vbytes piece_of_token(const struct token_tables *tables, vbytes token,
                                           vmask off_board)
{
    vmask three = equal(token & 1, splat(0));
    vmask seven = equal(token & 15, splat(15));
    vbytes middle = token >> 1;
    vbytes outer = pick(three, middle & 3, token >> 4 | 8);
    vbytes if_five = pick(off_board, look_up(tables->off_board.five_bits, middle),
                          look_up(tables->on_board.five_bits, middle));
    vbytes otherwise = pick(off_board, look_up(tables->off_board.three_or_seven, outer),
                            look_up(tables->on_board.three_or_seven, outer));
    return pick(three | seven, otherwise, if_five);
}

#include "kernels/shogi/lanes.h"

const struct shogi_cpu_kernels shogi_avx2_kernels = {
    .prefilter = prefilter_lanes, .unpack = unpack_lanes, .pack = shogi_pack_avx2};
