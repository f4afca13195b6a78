/* Defines the rules of moving for all chess formats, including Chess960. Each side must have one
 * king. */
#ifndef KERNELS_CHESS_MOVES_H
#define KERNELS_CHESS_MOVES_H

#include "kernels/chess/attack.h"

/* Returns all ones if `square` is among `squares`, else 0. The type of the moving piece is
 * unpredictable, so masks are faster than branches. */
CHESS_INLINE uint64_t chess_all_if_on(uint64_t squares, unsigned square)
{
    return 0 - (squares >> square & 1);
}

CHESS_INLINE uint64_t chess_pawn_reach(const struct chess_position *position, uint64_t pawn)
{
    const unsigned side = position->turn;
    const uint64_t occupied = chess_occupied(position);
    const uint64_t step = chess_forward(pawn, side) & ~occupied;
    const uint64_t third_rank = CHESS_RANK_1 << (16 + 24 * side);
    return step | (chess_forward(step & third_rank, side) & ~occupied) |
           (chess_pawn_attacks(pawn, side) &
            (position->by_side[side ^ 1] | chess_en_passant_bit(position)));
}

/* Returns the pseudo-legal destinations of the mover's piece on `from`, without castling. */
CHESS_INLINE uint64_t chess_reach(const struct chess_position *position, unsigned from)
{
    const uint64_t *types = position->by_type;
    const unsigned side = position->turn;
    const uint64_t occupied = chess_occupied(position);
    const uint64_t of_pawn = chess_pawn_reach(position, types[CHESS_PAWN] & chess_bit(from));
    const uint64_t of_piece =
        (chess_rook_attacks(from, occupied) &
         chess_all_if_on(types[CHESS_ROOK] | types[CHESS_QUEEN], from)) |
        (chess_bishop_attacks(from, occupied) &
         chess_all_if_on(types[CHESS_BISHOP] | types[CHESS_QUEEN], from)) |
        (chess_leaps(from, CHESS_KNIGHT) & chess_all_if_on(types[CHESS_KNIGHT], from)) |
        (chess_leaps(from, CHESS_KING) & chess_all_if_on(types[CHESS_KING], from));
    return (of_pawn | of_piece) & ~position->by_side[side];
}

/* Returns the enum chess_move_kind that a move between these squares must have. */
CHESS_INLINE unsigned chess_kind_between(const struct chess_position *position, unsigned from,
                                         unsigned to)
{
    const uint64_t *types = position->by_type;
    const unsigned is_pawn = types[CHESS_PAWN] >> from & 1;
    const unsigned castles = types[CHESS_KING] >> from &
                             (types[CHESS_ROOK] & position->by_side[position->turn]) >> to & 1;
    return (is_pawn & CHESS_END_RANKS >> to) * CHESS_PROMOTION |
           (is_pawn & (to == position->en_passant)) * CHESS_EN_PASSANT_CAPTURE |
           castles * CHESS_CASTLING;
}

/* Tells whether a move from chess_reach leaves the mover's king safe. `attack_info` is that of the
 * mover's king. */
CHESS_INLINE bool chess_is_safe(const struct chess_position *position,
                                struct chess_attack_info attack_info, unsigned from, unsigned to,
                                unsigned kind)
{
    const unsigned king = chess_king(position, position->turn);
    const bool is_en_passant = kind == CHESS_EN_PASSANT_CAPTURE;
    if (!(attack_info.attackers | (attack_info.rays >> from & 1) | (from == king) | is_en_passant))
        return true;
    const uint64_t taken = chess_bit(is_en_passant ? to ^ 8 : to);
    const uint64_t occupied =
        (chess_occupied(position) & ~chess_bit(from) & ~taken) | chess_bit(to);
    return !(chess_attack_info_at(position, from == king ? to : king, position->turn ^ 1U, occupied)
                 .attackers &
             ~taken);
}

/* Returns the squares from `a` to `b` inclusive, which are on one rank. */
CHESS_INLINE uint64_t chess_span(unsigned a, unsigned b)
{
    return a < b ? 2 * chess_bit(b) - chess_bit(a) : 2 * chess_bit(a) - chess_bit(b);
}

CHESS_INLINE unsigned chess_castled_king(unsigned king, unsigned rook)
{
    return (king & 56) + (rook > king ? 6 : 2);
}

CHESS_INLINE unsigned chess_castled_rook(unsigned king, unsigned rook)
{
    return (king & 56) + (rook > king ? 5 : 3);
}

CHESS_INLINE bool chess_may_castle(const struct chess_position *position,
                                   struct chess_attack_info attack_info, unsigned rook)
{
    const unsigned side = position->turn;
    const unsigned king = chess_king(position, side);
    const uint64_t rights = position->castling & position->by_type[CHESS_ROOK] &
                            position->by_side[side] & chess_back_rank(side);
    if (attack_info.attackers || !(rights >> rook & 1) || (king ^ rook) & 56)
        return false;
    const uint64_t others = chess_occupied(position) ^ chess_bit(king) ^ chess_bit(rook);
    uint64_t walk = chess_span(king, chess_castled_king(king, rook));
    if (others & (walk | chess_span(rook, chess_castled_rook(king, rook))))
        return false;
    /* The rook is removed too, since in Chess960 it may be all that shields the king's target. */
    for (; walk; walk &= walk - 1) {
        if (chess_attack_info_at(position, (unsigned)trailing_zeros(walk), side ^ 1, others)
                .attackers)
            return false;
    }
    return true;
}

/* `move` may be any 16-bit value. */
CHESS_INLINE bool chess_is_legal(const struct chess_position *position,
                                 struct chess_attack_info attack_info, unsigned move)
{
    const unsigned from = chess_move_from(move);
    const unsigned to = chess_move_to(move);
    const unsigned kind = chess_move_kind(move);
    if (!(position->by_side[position->turn] >> from & 1) ||
        kind != chess_kind_between(position, from, to) ||
        (kind != CHESS_PROMOTION && chess_move_promotion(move)))
        return false;
    if (kind == CHESS_CASTLING)
        return chess_may_castle(position, attack_info, to);
    return chess_reach(position, from) >> to & 1 &&
           chess_is_safe(position, attack_info, from, to, kind);
}

/* Returns the legal destinations of the mover's piece on `from`. For the king they include the
 * rooks that it may castle with. */
CHESS_INLINE uint64_t chess_legal_targets(const struct chess_position *position,
                                          struct chess_attack_info attack_info, unsigned from)
{
    uint64_t targets = 0;
    for (uint64_t left = chess_reach(position, from); left; left &= left - 1) {
        const unsigned to = (unsigned)trailing_zeros(left);
        targets |= (uint64_t)chess_is_safe(position, attack_info, from, to,
                                           chess_kind_between(position, from, to))
                   << to;
    }
    for (uint64_t left = position->by_type[CHESS_KING] >> from & 1 ? position->castling : 0; left;
         left &= left - 1) {
        const unsigned rook = (unsigned)trailing_zeros(left);
        targets |= (uint64_t)chess_may_castle(position, attack_info, rook) << rook;
    }
    return targets;
}

CHESS_INLINE bool chess_has_legal_move(const struct chess_position *position,
                                       struct chess_attack_info attack_info)
{
    const uint64_t *types = position->by_type;
    const uint64_t own = position->by_side[position->turn];
    const uint64_t unpinned = own & ~attack_info.rays;
    /* Usually a pawn push, a knight move or a rook's sideways step is legal, which is quick to
     * test. */
    const uint64_t pushes =
        chess_forward(unpinned & types[CHESS_PAWN], position->turn) & ~chess_occupied(position);
    const uint64_t steps = chess_knight_attacks(unpinned & types[CHESS_KNIGHT]) |
                           chess_beside(unpinned & (types[CHESS_ROOK] | types[CHESS_QUEEN]));
    if (!attack_info.attackers && (pushes | (steps & ~own)))
        return true;
    const unsigned king = chess_king(position, position->turn);
    for (uint64_t left = chess_leaps(king, CHESS_KING) & ~own; left; left &= left - 1) {
        if (chess_is_safe(position, attack_info, king, (unsigned)trailing_zeros(left),
                          CHESS_NORMAL))
            return true;
    }
    for (uint64_t left = own; left; left &= left - 1) {
        if (chess_legal_targets(position, attack_info, (unsigned)trailing_zeros(left)))
            return true;
    }
    return false;
}

/* Clears the en-passant square if no capture on it is legal. */
CHESS_INLINE void chess_normalise_en_passant(struct chess_position *position)
{
    const struct chess_attack_info unknown = {0, 0};
    uint64_t takers = chess_pawn_attacks(chess_en_passant_bit(position), position->turn ^ 1U) &
                      position->by_type[CHESS_PAWN] & position->by_side[position->turn];
    while (takers && !chess_is_safe(position, unknown, (unsigned)trailing_zeros(takers),
                                    position->en_passant, CHESS_EN_PASSANT_CAPTURE))
        takers &= takers - 1;
    if (!takers)
        position->en_passant = CHESS_NO_SQUARE;
}

/* Plays a move. It may leave its king in check, but must otherwise be legal and capture no king. An
 * en-passant square is set only if a capture on it is legal. */
CHESS_INLINE void chess_play(struct chess_position *position, unsigned move)
{
    uint64_t *types = position->by_type;
    const unsigned side = position->turn;
    const unsigned from = chess_move_from(move);
    const unsigned to = chess_move_to(move);
    const unsigned kind = chess_move_kind(move);
    const unsigned type = chess_type_on(position, from);
    const uint64_t vacated =
        chess_bit(from) | chess_bit(kind == CHESS_EN_PASSANT_CAPTURE ? to ^ 8 : to);
    const bool is_irreversible = (type == CHESS_PAWN) | !!(position->by_side[side ^ 1] & vacated);

    position->castling &= ~(vacated | (type == CHESS_KING ? chess_back_rank(side) : 0));
    position->clock = is_irreversible ? 0 : (uint16_t)(position->clock + 1);
    UNROLL_ON_HOST
    for (int other = 0; other < CHESS_TYPES; other++)
        types[other] &= ~vacated;
    position->by_side[CHESS_WHITE] &= ~vacated;
    position->by_side[CHESS_BLACK] &= ~vacated;
    if (kind == CHESS_CASTLING) {
        chess_put(position, chess_castled_king(from, to), side, CHESS_KING);
        chess_put(position, chess_castled_rook(from, to), side, CHESS_ROOK);
    } else {
        chess_put(position, to, side,
                  kind == CHESS_PROMOTION ? CHESS_KNIGHT + chess_move_promotion(move) : type);
    }
    position->turn = (uint8_t)(side ^ 1);
    position->en_passant = CHESS_NO_SQUARE;
    if ((type == CHESS_PAWN) & ((from ^ to) == 16) &
        !!(chess_beside(chess_bit(to)) & types[CHESS_PAWN])) {
        position->en_passant = (uint8_t)(to ^ 8);
        chess_normalise_en_passant(position);
    }
}

#endif
