/* The Huffman codes of the two 32-byte position formats: Apery's hcp and YaneuraOu's packed sfen.
 *
 * Both hold the turn (1 bit), the kings' squares (7 bits each), the other 79 squares, and then the
 * pieces in hand or out of play ("in the box"). A token is the code of one piece. An empty square
 * is a 0, and an occupied square is a 1 followed by a token. A piece off the board is only a token.
 * All tokens of one kind of piece have the same length, so a full set always takes exactly 256
 * bits. */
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

/* Maps the next seven bits of the stream to a piece, or to 0 if they start no valid token. */
struct shogi_decoder {
    uint8_t on_board[SHOGI_TOKEN_VALUES];
    uint8_t off_board[SHOGI_TOKEN_VALUES];
    /* Until 2024 YaneuraOu wrote the gold last in a hand, so psfen accepts that order too. */
    bool gold_may_be_last;
};

struct shogi_codebook {
    struct shogi_decoder decoder;
    /* Indexed by piece. A board code includes its leading 1. */
    uint8_t board_code[32];
    uint8_t board_code_length[32];
    /* Indexed by side (or SHOGI_BOX) and hand index. Each word repeats that piece's token. */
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
