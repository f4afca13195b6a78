#include "kernels/shogi/codebook.h"
#include "kernels/simd/avx512.h"

struct token_tables {
    vbytes on_board[2], off_board[2];
};

static inline struct token_tables prepare_token_tables(const struct shogi_decoder *decoder)
{
    struct token_tables tables;
    memcpy(tables.on_board, decoder->on_board, sizeof tables.on_board);
    memcpy(tables.off_board, decoder->off_board, sizeof tables.off_board);
    return tables;
}

static ALWAYS_INLINE vbytes piece_of_token(const struct token_tables *tables, vbytes token,
                                           vmask off_board)
{
    return pick(off_board, look_up_128(tables->off_board, token),
                look_up_128(tables->on_board, token));
}

#include "kernels/shogi/lanes.h"

const struct shogi_cpu_kernels shogi_avx512_kernels = {
    .prefilter = prefilter_lanes, .unpack = unpack_lanes, .pack = shogi_pack_avx2};
