/* Defines the rules that every chess position must obey. A position need not be reachable from the
 * usual start. */
#ifndef KERNELS_CHESS_LEGALITY_H
#define KERNELS_CHESS_LEGALITY_H

#include "kernels/chess/faults.h"
#include "kernels/chess/moves.h"

enum {
    CHESS_LAST_CLOCK = 100,
};

/* Checks the number of pieces and the kings. All other checks assume that this one found
 * nothing. */
CHESS_INLINE unsigned chess_layout_faults(const struct chess_position *position)
{
    const uint64_t kings = position->by_type[CHESS_KING];
    if (count_bits(chess_occupied(position)) > CHESS_MAX_PIECES)
        return CHESS_OVERFULL;
    return count_bits(kings) == 2 && kings & position->by_side[CHESS_WHITE] &&
                   kings & position->by_side[CHESS_BLACK]
               ? 0
               : CHESS_KING_SQUARE;
}

/* Returns the side's pawns plus the pieces that must have come from promotions. If that is at most
 * 8, the side has at most 16 pieces. */
CHESS_INLINE int chess_pawns_needed(const struct chess_position *position, unsigned side)
{
    int pawns = count_bits(position->by_type[CHESS_PAWN] & position->by_side[side]);
    UNROLL_ON_HOST
    for (int type = CHESS_KNIGHT; type <= CHESS_QUEEN; type++) {
        const int surplus = count_bits(position->by_type[type] & position->by_side[side]) -
                            (type == CHESS_QUEEN ? 1 : 2);
        pawns += surplus > 0 ? surplus : 0;
    }
    return pawns;
}

CHESS_INLINE bool chess_has_surplus(const struct chess_position *position, unsigned side)
{
    uint64_t promoted = 0;
    UNROLL_ON_HOST
    for (int type = CHESS_KNIGHT; type <= CHESS_QUEEN; type++) {
        uint64_t pieces = position->by_type[type] & position->by_side[side];
        pieces &= pieces - 1;
        promoted |= type == CHESS_QUEEN ? pieces : pieces & (pieces - 1);
    }
    /* The full count is slower, and is needed only if some piece must come from a promotion. */
    return (promoted ? chess_pawns_needed(position, side)
                     : count_bits(position->by_type[CHESS_PAWN] & position->by_side[side])) > 8;
}

/* Returns the rook squares in `castling` whose right is impossible, even in Chess960. */
CHESS_INLINE uint64_t chess_invalid_rights(const struct chess_position *position)
{
    uint64_t sound = 0;
    UNROLL_ON_HOST
    for (unsigned side = CHESS_WHITE; side <= CHESS_BLACK; side++) {
        const uint64_t home = position->by_side[side] & chess_back_rank(side);
        const uint64_t king = position->by_type[CHESS_KING] & home;
        const uint64_t rooks =
            position->castling & position->by_type[CHESS_ROOK] & home & (0 - (uint64_t)(king != 0));
        const uint64_t left = rooks & (king - 1);
        const uint64_t right = rooks ^ left;
        sound |= (left & (0 - left)) | (right & (0 - right));
    }
    return position->castling & ~sound;
}

/* Returns the rook squares in `castling` whose right is impossible in standard chess. */
CHESS_INLINE uint64_t chess_nonstandard_rights(const struct chess_position *position)
{
    const uint64_t kings_at_home =
        position->by_type[CHESS_KING] & CHESS_END_RANKS & CHESS_FILE_A << 4;
    return position->castling & ~(kings_at_home >> 4 | kings_at_home << 3);
}

CHESS_INLINE bool chess_en_passant_is_sound(const struct chess_position *position)
{
    const unsigned side = position->turn;
    const uint64_t passed = chess_en_passant_bit(position);
    return !passed || (passed & CHESS_RANK_1 << (40 - 24 * side) &&
                       !(chess_occupied(position) & (passed | chess_forward(passed, side))) &&
                       chess_forward(passed, side ^ 1) & position->by_type[CHESS_PAWN] &
                           position->by_side[side ^ 1]);
}

/* Returns the faults that can appear when a legal move is played in a valid position. `attack_info`
 * is that of the mover's king. */
CHESS_INLINE unsigned chess_transient_faults(const struct chess_position *position,
                                             struct chess_attack_info attack_info)
{
    return (position->clock > CHESS_LAST_CLOCK ? CHESS_CLOCK_RANGE : 0) |
           (chess_occupied(position) == position->by_type[CHESS_KING] ? CHESS_BARE_KINGS : 0) |
           (count_bits(attack_info.attackers) > 2 ? CHESS_TOO_MANY_CHECKERS : 0);
}

/* Returns the faults that no legal move can introduce. The position must have no layout faults. */
CHESS_INLINE unsigned chess_persistent_faults(const struct chess_position *position)
{
    return (chess_has_surplus(position, CHESS_WHITE) || chess_has_surplus(position, CHESS_BLACK)
                ? CHESS_MATERIAL
                : 0) |
           (position->by_type[CHESS_PAWN] & CHESS_END_RANKS ? CHESS_PAWN_RANK : 0) |
           (chess_king_attack_info(position, position->turn ^ 1U).attackers ? CHESS_KING_CAPTURABLE
                                                                            : 0) |
           (position->castling && chess_invalid_rights(position) ? CHESS_CASTLING_RIGHTS : 0) |
           (chess_en_passant_is_sound(position) ? 0 : CHESS_EN_PASSANT);
}

#endif
