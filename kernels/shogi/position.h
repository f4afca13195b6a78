/* A shogi position. Square = 9 * (file - 1) + (rank - 1); Black moves towards rank 1. */
#ifndef KERNELS_SHOGI_POSITION_H
#define KERNELS_SHOGI_POSITION_H

#include "base/bytes.h"

enum {
    SHOGI_SQUARES = 81,
    SHOGI_NO_SQUARE = -1,
    SHOGI_HAND_KINDS = 7,
    SHOGI_PACKED_SIZE = 32,
    SHOGI_SET_SIZE = 38, /* The number of pieces without the kings. */
};

enum shogi_side {
    SHOGI_BLACK,
    SHOGI_WHITE,
    SHOGI_BOX, /* Owns the pieces that a handicap takes out of play. */
};

/* A piece is its type plus 16 times its side; 0 is an empty square. */
enum shogi_type {
    SHOGI_PAWN = 1,
    SHOGI_LANCE,
    SHOGI_KNIGHT,
    SHOGI_SILVER,
    SHOGI_BISHOP,
    SHOGI_ROOK,
    SHOGI_GOLD,
    SHOGI_KING,
    SHOGI_PROMOTED = 8, /* Promotion adds this to the types from pawn to rook. */
    SHOGI_LAST_TYPE = SHOGI_ROOK + SHOGI_PROMOTED,
};

struct shogi_position {
    uint8_t board[SHOGI_SQUARES];
    uint8_t hands[2][SHOGI_HAND_KINDS]; /* In hand order: P L N S G B R. */
    uint8_t turn;
    uint8_t king[2];
};

static inline HOST_DEVICE int shogi_piece(int side, int type)
{
    return side << 4 | type;
}

static inline HOST_DEVICE int shogi_side_of(int piece)
{
    return piece >> 4;
}

static inline HOST_DEVICE int shogi_type_of(int piece)
{
    return piece & 15;
}

/* Returns the piece's kind, which is its unpromoted type, or 0 for a king or an empty square. */
static inline HOST_DEVICE int shogi_kind_of(int piece)
{
    return piece & 7;
}

static inline HOST_DEVICE int shogi_hand_index(int kind)
{
    return kind == SHOGI_GOLD ? 4 : kind < SHOGI_BISHOP ? kind - 1 : kind;
}

static inline HOST_DEVICE int shogi_hand_kind(int index)
{
    return index == 4 ? SHOGI_GOLD : index < 4 ? index + 1 : index;
}

/* Piece counts are packed into one word, where byte i counts the pieces of kind i. */
#define SHOGI_FULL_PIECE_COUNTS UINT64_C(0x0402020404041200)

static inline HOST_DEVICE uint64_t shogi_count_unit(int kind)
{
    return UINT64_C(1) << (8 * kind);
}

static inline HOST_DEVICE int shogi_count_of_kind(uint64_t piece_counts, int kind)
{
    return (int)(piece_counts >> (8 * kind) & 255);
}

/* Counts the pieces on the board and in both hands. */
static inline uint64_t shogi_piece_counts(const struct shogi_position *position)
{
    uint64_t piece_counts = 0;
    for (int square = 0; square < SHOGI_SQUARES; square++)
        piece_counts += shogi_count_unit(shogi_kind_of(position->board[square]));
    for (int index = 0; index < SHOGI_HAND_KINDS; index++)
        piece_counts += shogi_count_unit(shogi_hand_kind(index)) *
                        (position->hands[SHOGI_BLACK][index] + position->hands[SHOGI_WHITE][index]);
    return piece_counts & ~UINT64_C(255); /* The lowest byte counted kings and empty squares. */
}

/* Returns the number of ranks that lie ahead of a piece of `side` on `square`. */
static inline HOST_DEVICE int shogi_ranks_ahead(int side, int square)
{
    return side == SHOGI_BLACK ? square % 9 : 8 - square % 9;
}

/* A piece with fewer ranks ahead than this could never move again. */
#define SHOGI_RANKS_NEEDED(type)                                                                   \
    ((type) == SHOGI_KNIGHT ? 2 : (type) == SHOGI_PAWN || (type) == SHOGI_LANCE)

#endif
