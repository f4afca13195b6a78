/* Plays the moves of games, and finds the move that algebraic notation (SAN) means. The position
 * must have no layout faults, and none of CHESS_UNPLAYABLE_START. */
#ifndef KERNELS_CHESS_GAMES_H
#define KERNELS_CHESS_GAMES_H

#include "kernels/chess/legality.h"

enum {
    CHESS_UNPLAYABLE_START = CHESS_KING_CAPTURABLE | CHESS_EN_PASSANT | CHESS_CASTLING_RIGHTS,
    CHESS_SEVERAL_MOVES = 1 << 16,
};

struct chess_san {
    uint64_t origins; /* The squares that the notation allows. */
    unsigned type, to;
    unsigned promotion; /* A type, or CHESS_PAWN for none. */
};

/* Returns the position's transient faults, and plays the move if it is legal. */
CHESS_INLINE unsigned chess_step(struct chess_position *position, unsigned move)
{
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    const unsigned faults = chess_transient_faults(position, attack_info);
    if (!chess_is_legal(position, attack_info, move))
        return faults | CHESS_MOVE_ILLEGAL;
    chess_play(position, move);
    return faults;
}

/* Returns the mover's pieces of a type that may reach a square. For pawns it returns too many. */
CHESS_INLINE uint64_t chess_origins(const struct chess_position *position, unsigned type,
                                    unsigned to)
{
    const uint64_t pieces = position->by_type[type] & position->by_side[position->turn];
    const uint64_t occupied = chess_occupied(position);
    if (type == CHESS_PAWN)
        return pieces;
    if (type == CHESS_KNIGHT || type == CHESS_KING)
        return pieces & chess_leaps(to, type);
    return pieces & ((type == CHESS_BISHOP ? 0 : chess_rook_attacks(to, occupied)) |
                     (type == CHESS_ROOK ? 0 : chess_bishop_attacks(to, occupied)));
}

/* Returns the one legal move that fits, CHESS_NO_MOVE or CHESS_SEVERAL_MOVES. It finds no castling.
 */
CHESS_INLINE unsigned chess_find_san(const struct chess_position *position,
                                     struct chess_attack_info attack_info, struct chess_san san)
{
    unsigned found = CHESS_NO_MOVE;
    if (position->by_side[position->turn] >> san.to & 1)
        return found;
    for (uint64_t left = chess_origins(position, san.type, san.to) & san.origins; left;
         left &= left - 1) {
        const unsigned from = (unsigned)trailing_zeros(left);
        const unsigned kind = chess_kind_between(position, from, san.to);
        if ((kind == CHESS_PROMOTION) == (san.promotion != CHESS_PAWN) &&
            (san.type != CHESS_PAWN || chess_pawn_reach(position, chess_bit(from)) >> san.to & 1) &&
            chess_is_safe(position, attack_info, from, san.to, kind))
            found = found ? (unsigned)CHESS_SEVERAL_MOVES
                          : chess_move(from, san.to, kind,
                                       san.promotion ? san.promotion - CHESS_KNIGHT : 0);
    }
    return found;
}

struct chess_played {
    unsigned move;   /* As chess_find_san gives it. */
    unsigned faults; /* The transient faults of the position before the move. */
};

/* Plays the move, if there is exactly one. */
CHESS_INLINE struct chess_played chess_play_san(struct chess_position *position,
                                                const struct chess_san *san)
{
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    const struct chess_played played = {chess_find_san(position, attack_info, *san),
                                        chess_transient_faults(position, attack_info)};
    if (played.move != CHESS_NO_MOVE && played.move != CHESS_SEVERAL_MOVES)
        chess_play(position, played.move);
    return played;
}

/* Tells whether a move captures or promotes. */
CHESS_INLINE bool chess_is_tactical(const struct chess_position *position, unsigned move)
{
    const unsigned kind = chess_move_kind(move);
    return move != CHESS_NO_MOVE &&
           (kind == CHESS_PROMOTION || kind == CHESS_EN_PASSANT_CAPTURE ||
            position->by_side[position->turn ^ 1] >> chess_move_to(move) & 1);
}

#endif
