/* Defines the rules of shogi, for the host and the device. This is the full check, and every
 * prefilter must agree with it. */
#ifndef KERNELS_SHOGI_LEGALITY_H
#define KERNELS_SHOGI_LEGALITY_H

#include "kernels/shogi/attack.h"
#include "kernels/shogi/faults.h"
#include "kernels/shogi/move.h"

/* Returns a bit for each piece that would be dead on `square`, which means that it could never move
 * again. */
static inline HOST_DEVICE uint32_t shogi_dead_pieces(int square)
{
    uint32_t dead = 0;
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        for (int type = SHOGI_PAWN; type <= SHOGI_KNIGHT; type++)
            dead |= (uint32_t)(shogi_ranks_ahead(side, square) < SHOGI_RANKS_NEEDED(type))
                    << shogi_piece(side, type);
    }
    return dead;
}

static inline HOST_DEVICE bool shogi_is_dead(int piece, int square)
{
    return shogi_dead_pieces(square) >> piece & 1;
}

/* Returns the square of a piece that could never move again, or SHOGI_NO_SQUARE. */
static inline HOST_DEVICE int shogi_find_dead_piece(const uint8_t *board)
{
    for (int top = 0; top < SHOGI_SQUARES; top += 9) {
        UNROLL_ON_HOST
        for (int edge = 0; edge < 4; edge++) {
            int rank = edge < 2 ? edge : edge + 5;
            if (shogi_is_dead(board[top + rank], rank))
                return top + rank;
        }
    }
    return SHOGI_NO_SQUARE;
}

static inline HOST_DEVICE int shogi_pawns_on_file(const uint8_t *board, int side, int file)
{
    /* Compares eight ranks at once. Pieces are under 128, so after adding 127 only the bytes that
     * matched are still under 128. */
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const int pawn = shogi_piece(side, SHOGI_PAWN);
    const int top = 9 * file;
    const uint64_t differences = load_le64(board + top) ^ ones * (unsigned)pawn;
    const uint64_t matches = ~(differences + 127 * ones) >> 7 & ones;
    return (int)(matches * ones >> 56) + (board[top + 8] == pawn);
}

/* Returns a file (from 0) with two unpromoted pawns of `side`, which is called nifu, or -1. */
static inline HOST_DEVICE int shogi_find_nifu(const uint8_t *board, int side)
{
    for (int file = 0; file < 9; file++) {
        if (shogi_pawns_on_file(board, side, file) > 1)
            return file;
    }
    return -1;
}

static inline HOST_DEVICE uint32_t shogi_position_faults(const struct shogi_position *position)
{
    uint32_t faults = 0;
    if (shogi_find_dead_piece(position->board) != SHOGI_NO_SQUARE)
        faults |= SHOGI_DEAD_PIECE;
    if (shogi_find_nifu(position->board, SHOGI_BLACK) >= 0 ||
        shogi_find_nifu(position->board, SHOGI_WHITE) >= 0)
        faults |= SHOGI_NIFU;
    if (shogi_checkers(position, 1 - position->turn) > 0)
        faults |= SHOGI_KING_CAPTURABLE;
    if (shogi_checkers(position, position->turn) > 2)
        faults |= SHOGI_TOO_MANY_CHECKERS;
    return faults;
}

enum shogi_legality {
    SHOGI_LEGAL,
    SHOGI_DROP_PROMOTES,
    SHOGI_DROP_NOT_HELD,
    SHOGI_DROP_ON_PIECE,
    SHOGI_DROP_NIFU,
    SHOGI_DROP_PAWN_MATE,
    SHOGI_FROM_EMPTY,
    SHOGI_FROM_OPPONENT,
    SHOGI_NOT_ITS_PATTERN,
    SHOGI_PATH_BLOCKED,
    SHOGI_TAKES_OWN_PIECE,
    SHOGI_TAKES_KING,
    SHOGI_CANNOT_PROMOTE,
    SHOGI_PROMOTES_OUTSIDE_ZONE,
    SHOGI_ENDS_DEAD,
    SHOGI_KING_ATTACKED,
};

/* Tells whether the mover's king is safe after a move. `from` is SHOGI_NO_SQUARE for a drop. */
static inline HOST_DEVICE bool shogi_king_is_safe_after(const struct shogi_position *position,
                                                        int from, int to)
{
    int king = position->king[position->turn];
    return shogi_attackers(position->board, from == king ? to : king, 1 - position->turn, from,
                           to) == 0;
}

/* Tells whether a pawn dropped on the square `pawn`, in front of the king, gives mate. Nothing can
 * block that check, so the only replies are to move the king or to capture the pawn. */
static inline HOST_DEVICE bool shogi_pawn_drop_mates(const struct shogi_position *before, int pawn)
{
    struct shogi_position after = *before;
    after.board[pawn] = (uint8_t)shogi_piece(before->turn, SHOGI_PAWN);
    after.turn ^= 1;
    const int king = after.king[after.turn];

    for (int direction = 0; direction < 8; direction++) {
        int file = king / 9 + shogi_file_step(direction);
        int rank = king % 9 + shogi_rank_step(direction);
        if (!shogi_on_board(file, rank))
            continue;
        int there = after.board[9 * file + rank];
        if ((there == 0 || shogi_side_of(there) != after.turn) &&
            shogi_king_is_safe_after(&after, king, 9 * file + rank))
            return false;
    }
    for (int from = 0; from < SHOGI_SQUARES; from++) {
        if (after.board[from] != 0 && shogi_side_of(after.board[from]) == after.turn &&
            shogi_reach(after.board, from, pawn) == SHOGI_REACHES &&
            shogi_king_is_safe_after(&after, from, pawn))
            return false;
    }
    return true;
}

static inline HOST_DEVICE enum shogi_legality
shogi_drop_legality(const struct shogi_position *position, unsigned move)
{
    const int side = position->turn;
    const int type = shogi_move_from(move) - SHOGI_DROP_ORIGIN;
    const int to = shogi_move_to(move);

    if (move & SHOGI_APERY_PROMOTES)
        return SHOGI_DROP_PROMOTES;
    if (position->hands[side][shogi_hand_index(type)] == 0)
        return SHOGI_DROP_NOT_HELD;
    if (position->board[to] != 0)
        return SHOGI_DROP_ON_PIECE;
    if (shogi_is_dead(shogi_piece(side, type), to))
        return SHOGI_ENDS_DEAD;
    if (type == SHOGI_PAWN && shogi_pawns_on_file(position->board, side, to / 9) > 0)
        return SHOGI_DROP_NIFU;
    if (!shogi_king_is_safe_after(position, SHOGI_NO_SQUARE, to))
        return SHOGI_KING_ATTACKED;
    int ahead = side == SHOGI_BLACK ? to - 1 : to + 1;
    if (type == SHOGI_PAWN && ahead == position->king[1 - side] &&
        shogi_pawn_drop_mates(position, to))
        return SHOGI_DROP_PAWN_MATE;
    return SHOGI_LEGAL;
}

static inline HOST_DEVICE enum shogi_legality
shogi_board_move_legality(const struct shogi_position *position, unsigned move)
{
    const int side = position->turn;
    const int from = shogi_move_from(move);
    const int to = shogi_move_to(move);
    const int piece = position->board[from];
    const int taken = position->board[to];

    if (piece == 0)
        return SHOGI_FROM_EMPTY;
    if (shogi_side_of(piece) != side)
        return SHOGI_FROM_OPPONENT;
    enum shogi_reach reach = shogi_reach(position->board, from, to);
    if (reach != SHOGI_REACHES)
        return reach == SHOGI_BLOCKED ? SHOGI_PATH_BLOCKED : SHOGI_NOT_ITS_PATTERN;
    if (taken != 0 && shogi_side_of(taken) == side)
        return SHOGI_TAKES_OWN_PIECE;
    if (shogi_type_of(taken) == SHOGI_KING)
        return SHOGI_TAKES_KING;
    if (move & SHOGI_APERY_PROMOTES) {
        if (shogi_type_of(piece) > SHOGI_ROOK)
            return SHOGI_CANNOT_PROMOTE;
        if (shogi_ranks_ahead(side, from) > 2 && shogi_ranks_ahead(side, to) > 2)
            return SHOGI_PROMOTES_OUTSIDE_ZONE;
    } else if (shogi_is_dead(piece, to)) {
        return SHOGI_ENDS_DEAD;
    }
    return shogi_king_is_safe_after(position, from, to) ? SHOGI_LEGAL : SHOGI_KING_ATTACKED;
}

/* `move` must be in range. */
static inline HOST_DEVICE enum shogi_legality
shogi_move_legality(const struct shogi_position *position, unsigned move)
{
    return shogi_move_is_drop(move) ? shogi_drop_legality(position, move)
                                    : shogi_board_move_legality(position, move);
}

static inline HOST_DEVICE uint32_t shogi_move_faults(const struct shogi_position *position,
                                                     unsigned move)
{
    if (shogi_move_is_missing(move))
        return SHOGI_MOVE_MISSING;
    if (!shogi_move_in_range(move))
        return SHOGI_MOVE_RANGE;
    return shogi_move_legality(position, move) == SHOGI_LEGAL ? 0 : SHOGI_MOVE_ILLEGAL;
}

#endif
