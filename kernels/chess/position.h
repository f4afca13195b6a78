/* A chess position as bitboards, and a move. Square = 8 * rank + file, from a1. */
#ifndef KERNELS_CHESS_POSITION_H
#define KERNELS_CHESS_POSITION_H

#include "base/bytes.h"

#define CHESS_INLINE static ALWAYS_INLINE HOST_DEVICE

#define CHESS_FILE_A UINT64_C(0x0101010101010101)
#define CHESS_FILE_H (CHESS_FILE_A << 7)
#define CHESS_RANK_1 UINT64_C(0xff)
#define CHESS_RANK_8 (CHESS_RANK_1 << 56)
#define CHESS_END_RANKS (CHESS_RANK_1 | CHESS_RANK_8)
#define CHESS_CORNERS (CHESS_END_RANKS & (CHESS_FILE_A | CHESS_FILE_H))

enum {
    CHESS_WHITE,
    CHESS_BLACK,
};

enum {
    CHESS_PAWN,
    CHESS_KNIGHT,
    CHESS_BISHOP,
    CHESS_ROOK,
    CHESS_QUEEN,
    CHESS_KING,
    CHESS_TYPES,
};

enum {
    CHESS_SQUARES = 64,
    CHESS_NO_SQUARE = CHESS_SQUARES,
    CHESS_MAX_PIECES = 32,
};

struct chess_position {
    uint64_t by_type[CHESS_TYPES];
    uint64_t by_side[2];
    uint64_t castling; /* The squares of the rooks that may castle. This form suits Chess960 too. */
    uint16_t clock;    /* The number of plies since the last capture or pawn move. */
    uint8_t turn;
    uint8_t en_passant; /* The square that was passed over, or CHESS_NO_SQUARE. */
};

/* A move is 16 bits, as in Stockfish's .bin. Castling goes from the king to its own rook. */
enum chess_move_kind {
    CHESS_NORMAL,
    CHESS_PROMOTION,
    CHESS_EN_PASSANT_CAPTURE,
    CHESS_CASTLING,
};

enum {
    CHESS_NO_MOVE = 0,
};

/* `promotion` is from 0 for a knight to 3 for a queen, and 0 in any other move. */
CHESS_INLINE unsigned chess_move(unsigned from, unsigned to, unsigned kind, unsigned promotion)
{
    return to | from << 6 | promotion << 12 | kind << 14;
}

CHESS_INLINE unsigned chess_move_to(unsigned move)
{
    return move & 63;
}

CHESS_INLINE unsigned chess_move_from(unsigned move)
{
    return move >> 6 & 63;
}

CHESS_INLINE unsigned chess_move_promotion(unsigned move)
{
    return move >> 12 & 3;
}

CHESS_INLINE unsigned chess_move_kind(unsigned move)
{
    return move >> 14;
}

CHESS_INLINE uint64_t chess_bit(unsigned square)
{
    return UINT64_C(1) << square;
}

CHESS_INLINE uint64_t chess_occupied(const struct chess_position *position)
{
    return position->by_side[CHESS_WHITE] | position->by_side[CHESS_BLACK];
}

/* Returns the square of the side's king, which must exist. */
CHESS_INLINE unsigned chess_king(const struct chess_position *position, unsigned side)
{
    return (unsigned)trailing_zeros(position->by_type[CHESS_KING] & position->by_side[side]);
}

/* Returns the type of the piece on `square`. An empty square gives CHESS_PAWN. */
CHESS_INLINE unsigned chess_type_on(const struct chess_position *position, unsigned square)
{
    const uint64_t *types = position->by_type;
    return (
        unsigned)(((types[CHESS_KNIGHT] | types[CHESS_ROOK] | types[CHESS_KING]) >> square & 1) |
                  ((types[CHESS_BISHOP] | types[CHESS_ROOK]) >> square & 1) << 1 |
                  ((types[CHESS_QUEEN] | types[CHESS_KING]) >> square & 1) << 2);
}

CHESS_INLINE void chess_put(struct chess_position *position, unsigned square, unsigned side,
                            unsigned type)
{
    position->by_type[type] |= chess_bit(square);
    position->by_side[side] |= chess_bit(square);
}

CHESS_INLINE uint64_t chess_back_rank(unsigned side)
{
    return CHESS_RANK_1 << 56 * side;
}

/* Converts the low four bits, which stand for K, Q, k and q, to rook squares. Each multiplication
 * moves two of the bits to their corners. */
CHESS_INLINE uint64_t chess_rights_of(uint64_t bits)
{
    const uint64_t king_side = (bits & 5) * (chess_bit(7) | chess_bit(61));
    const uint64_t queen_side = (bits >> 1 & 5) * (chess_bit(0) | chess_bit(54));
    return (king_side | queen_side) & CHESS_CORNERS;
}

CHESS_INLINE unsigned chess_rights_bits(uint64_t rights)
{
    return (unsigned)((rights >> 7 & 1) | (rights & 1) << 1 | rights >> 63 << 2 |
                      (rights >> 56 & 1) << 3);
}

/* Returns the en-passant square as a bitboard, which is empty if there is none. */
CHESS_INLINE uint64_t chess_en_passant_bit(const struct chess_position *position)
{
    return (uint64_t)(position->en_passant < CHESS_NO_SQUARE) << (position->en_passant & 63);
}

/* Exchanges the colours and flips the ranks, which gives an equivalent position. */
CHESS_INLINE void chess_exchange_colours(struct chess_position *position)
{
    const uint64_t white = position->by_side[CHESS_WHITE];
    for (int type = 0; type < CHESS_TYPES; type++)
        position->by_type[type] = reverse_bytes(position->by_type[type]);
    position->by_side[CHESS_WHITE] = reverse_bytes(position->by_side[CHESS_BLACK]);
    position->by_side[CHESS_BLACK] = reverse_bytes(white);
    position->castling = reverse_bytes(position->castling);
    position->turn ^= 1;
    position->en_passant ^= position->en_passant < CHESS_NO_SQUARE ? 56 : 0;
}

/* Compares everything except the clocks. */
CHESS_INLINE bool chess_same_position(const struct chess_position *a,
                                      const struct chess_position *b)
{
    uint64_t differences = (a->by_side[0] ^ b->by_side[0]) | (a->castling ^ b->castling);
    for (int type = 0; type < CHESS_TYPES; type++)
        differences |= a->by_type[type] ^ b->by_type[type];
    return !differences && a->turn == b->turn && a->en_passant == b->en_passant;
}

#endif
