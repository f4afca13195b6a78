/* Computes the squares that pieces attack. CPUs with BMI2 use tables, and all other devices use
 * arithmetic, so a GPU needs no tables. */
#ifndef KERNELS_CHESS_ATTACK_H
#define KERNELS_CHESS_ATTACK_H

#include "kernels/chess/tables.h"

/* Moves the squares one rank forward for `side`. */
CHESS_INLINE uint64_t chess_forward(uint64_t squares, unsigned side)
{
    return squares << 8 * (side ^ 1) >> 8 * side;
}

CHESS_INLINE uint64_t chess_beside(uint64_t squares)
{
    return (squares & ~CHESS_FILE_H) << 1 | (squares & ~CHESS_FILE_A) >> 1;
}

CHESS_INLINE uint64_t chess_pawn_attacks(uint64_t pawns, unsigned side)
{
    return chess_forward(chess_beside(pawns), side);
}

CHESS_INLINE uint64_t chess_knight_attacks(uint64_t knights)
{
    const uint64_t near = chess_beside(knights);
    const uint64_t far = (knights & ~(CHESS_FILE_H | CHESS_FILE_H >> 1)) << 2 |
                         (knights & ~(CHESS_FILE_A | CHESS_FILE_A << 1)) >> 2;
    return near << 16 | near >> 16 | far << 8 | far >> 8;
}

CHESS_INLINE uint64_t chess_king_attacks(uint64_t king)
{
    const uint64_t row = king | chess_beside(king);
    return (row << 8 | row | row >> 8) ^ king;
}

/* Shifts a long diagonal up or down by whole ranks. */
CHESS_INLINE uint64_t chess_diagonal(uint64_t longest, int ranks_up)
{
    const int down = ranks_up < 0 ? -ranks_up : 0;
    return longest << 8 * (ranks_up + down) >> 8 * down;
}

CHESS_INLINE uint64_t chess_line_through(unsigned square, enum chess_line line)
{
    const int file = (int)(square & 7);
    const int rank = (int)(square >> 3);
    return line == CHESS_FILE     ? CHESS_FILE_A << file
           : line == CHESS_RANK   ? CHESS_RANK_1 << 8 * rank
           : line == CHESS_RISING ? chess_diagonal(UINT64_C(0x8040201008040201), rank - file)
                                  : chess_diagonal(UINT64_C(0x0102040810204080), rank + file - 7);
}

#ifdef CHESS_HAS_BMI2
CHESS_INLINE uint64_t chess_slide(unsigned square, enum chess_line line, uint64_t occupied)
{
    const uint64_t squares = chess_tables.squares[square].lines[line];
    return _pdep_u64(chess_tables.slides[chess_tables.squares[square].slides[line] +
                                         _pext_u64(occupied, squares)],
                     squares);
}

CHESS_INLINE uint64_t chess_leaps(unsigned square, unsigned type)
{
    return type == CHESS_KING ? chess_tables.squares[square].king
                              : chess_tables.squares[square].knight;
}
#else
/* Returns the squares on `line` up to and including the first piece in each direction. Subtracting
 * the nearest blocker below from the blockers above flips exactly the bits between. */
CHESS_INLINE uint64_t chess_slide(unsigned square, enum chess_line line, uint64_t occupied)
{
    const uint64_t squares = chess_line_through(square, line) ^ chess_bit(square);
    const uint64_t below = squares & occupied & (chess_bit(square) - 1);
    const uint64_t above = (squares & occupied) ^ below;
    return squares & (above ^ (above - chess_bit((unsigned)highest_bit(below | 1))));
}

/* Returns the attacks of a king or a knight. */
CHESS_INLINE uint64_t chess_leaps(unsigned square, unsigned type)
{
    return type == CHESS_KING ? chess_king_attacks(chess_bit(square))
                              : chess_knight_attacks(chess_bit(square));
}
#endif

CHESS_INLINE uint64_t chess_rook_attacks(unsigned square, uint64_t occupied)
{
    return chess_slide(square, CHESS_FILE, occupied) | chess_slide(square, CHESS_RANK, occupied);
}

CHESS_INLINE uint64_t chess_bishop_attacks(unsigned square, uint64_t occupied)
{
    return chess_slide(square, CHESS_RISING, occupied) |
           chess_slide(square, CHESS_FALLING, occupied);
}

/* The open lines from one square, and the pieces that attack it. */
struct chess_attack_info {
    uint64_t rays; /* The squares that a queen would attack. Any pinned piece is among them. */
    uint64_t attackers;
};

/* Finds the attackers among the pieces of `side`. Sliding pieces are blocked by `occupied`. */
CHESS_INLINE struct chess_attack_info chess_attack_info_at(const struct chess_position *position,
                                                           unsigned square, unsigned side,
                                                           uint64_t occupied)
{
    const uint64_t *types = position->by_type;
    const uint64_t around = chess_leaps(square, CHESS_KING);
    const uint64_t before = (chess_bit(square) - 1) ^ (0 - (uint64_t)side);
    const uint64_t straight = chess_rook_attacks(square, occupied);
    const uint64_t diagonal = chess_bishop_attacks(square, occupied);
    const uint64_t attackers = (straight & (types[CHESS_ROOK] | types[CHESS_QUEEN])) |
                               (diagonal & (types[CHESS_BISHOP] | types[CHESS_QUEEN])) |
                               (chess_leaps(square, CHESS_KNIGHT) & types[CHESS_KNIGHT]) |
                               (around & types[CHESS_KING]) |
                               (around & diagonal & before & types[CHESS_PAWN]);
    const struct chess_attack_info attack_info = {straight | diagonal,
                                                  attackers & position->by_side[side]};
    return attack_info;
}

/* The same for the king of `side`, which must exist. The attackers are the pieces that give
 * check. */
CHESS_INLINE struct chess_attack_info chess_king_attack_info(const struct chess_position *position,
                                                             unsigned side)
{
    return chess_attack_info_at(position, chess_king(position, side), side ^ 1,
                                chess_occupied(position));
}

#endif
