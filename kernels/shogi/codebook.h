/* The codes of the two 32-byte positions: Apery's hcp and YaneuraOu's packed sfen.
 *
 * Both hold the turn (1 bit), the kings' squares (7 bits each), the other 79 squares, and then the
 * pieces in hand or in the box. An empty square is a 0; an occupied one is a 1 and a token. A piece
 * off the board is a token alone. Tokens of one kind are equally long wherever they stand, so a
 * full set always takes exactly 256 bits. */
#ifndef KERNELS_SHOGI_CODEBOOK_H
#define KERNELS_SHOGI_CODEBOOK_H

#include "kernels/shogi/position.h"

enum shogi_packing {
    SHOGI_HCP,
    SHOGI_PSFEN,
};

enum {
    SHOGI_HEADER_BITS = 15,
    SHOGI_CODED_SQUARES = 79,
    SHOGI_TOKEN_VALUES = 128,
};

/* The next seven bits of the stream, to a piece; 0 where a token is unassigned. */
struct shogi_decoder {
    uint8_t on_board[SHOGI_TOKEN_VALUES];
    uint8_t off_board[SHOGI_TOKEN_VALUES];
    /* YaneuraOu wrote hands with the gold last until 2024, so that order is ordinary too. */
    bool gold_may_be_last;
};

struct shogi_codebook {
    struct shogi_decoder decoder;
    /* By piece. A board code includes its leading 1. */
    uint8_t board_code[32];
    uint8_t board_code_length[32];
    /* By side, the box too, and place in hand order: the token, over and over. */
    uint64_t hand_run[3][SHOGI_HAND_KINDS];
};

const struct shogi_codebook *shogi_codebook(enum shogi_packing packing);

static inline uint64_t shogi_packed_header(const struct shogi_position *position)
{
    return position->turn | position->king[SHOGI_BLACK] << 1 | position->king[SHOGI_WHITE] << 8;
}

#define SHOGI_TOKEN_LENGTH(bits) (!((bits)&1) ? 3 : ((bits)&15) == 15 ? 7 : 5)
#define SHOGI_HAND_TOKEN_LENGTH(index) ((index) == 0 ? 3 : (index) < 5 ? 5 : 7)

#endif
