/* Defines how pieces move and what they attack.
 *
 * Directions 0 to 7 are numbered in the order of the squares they lead to, so 7 - d is the
 * opposite of d, and also what d is to White:
 *
 *     5 3 0      (Black's view: rank 1 at the top, file 1 on the right)
 *     6 . 1
 *     7 4 2 */
#ifndef KERNELS_SHOGI_ATTACK_H
#define KERNELS_SHOGI_ATTACK_H

#include "kernels/shogi/position.h"

/* These tables have one byte for each of Black's piece types, with a bit for each direction. LOW
 * holds types 0 to 7, and HIGH the rest. A sliding piece also has its directions as steps. */
#define SHOGI_STEPS_LOW UINT64_C(0x7b5aa5ad00080800)
#define SHOGI_STEPS_HIGH UINT64_C(0x00ffff7b7b7b7bff)
#define SHOGI_SLIDES_LOW UINT64_C(0x005aa50000080000)
#define SHOGI_SLIDES_HIGH UINT64_C(0x005aa50000000000)

static inline HOST_DEVICE int shogi_file_step(int direction)
{
    return (direction > 4) - (direction < 3);
}

static inline HOST_DEVICE int shogi_rank_step(int direction)
{
    return (direction + (direction > 3)) % 3 - 1;
}

static inline HOST_DEVICE bool shogi_on_board(int file, int rank)
{
    return file >= 0 && file < 9 && rank >= 0 && rank < 9;
}

static inline HOST_DEVICE bool shogi_moves_along(int piece, int direction, bool one_step)
{
    int type = shogi_type_of(piece);
    uint64_t table = type < 8 ? (one_step ? SHOGI_STEPS_LOW : SHOGI_SLIDES_LOW)
                              : (one_step ? SHOGI_STEPS_HIGH : SHOGI_SLIDES_HIGH);
    int bit = shogi_side_of(piece) == SHOGI_BLACK ? direction : 7 - direction;
    return table >> (8 * (type & 7) + bit) & 1;
}

/* Counts the pieces of `side` that attack `target`, as if `vacated` were empty and a defender
 * stood on `filled`. Either may be SHOGI_NO_SQUARE. */
static inline HOST_DEVICE int shogi_attackers(const uint8_t *board, int target, int side,
                                              int vacated, int filled)
{
    /* The king is missing, as in a mate problem. */
    if (target >= SHOGI_SQUARES)
        return 0;
    const int target_file = target / 9;
    const int target_rank = target % 9;
    int count = 0;

    UNROLL_ON_HOST
    for (int direction = 0; direction < 8; direction++) {
        int file = target_file;
        int rank = target_rank;
        for (bool adjacent = true;; adjacent = false) {
            file += shogi_file_step(direction);
            rank += shogi_rank_step(direction);
            int square = 9 * file + rank;
            if (!shogi_on_board(file, rank) || square == filled)
                break;
            if (board[square] != 0 && square != vacated) {
                count += (int)(shogi_side_of(board[square]) == side) &
                         shogi_moves_along(board[square], 7 - direction, adjacent);
                break;
            }
        }
    }

    int knight_rank = target_rank + (side == SHOGI_BLACK ? 2 : -2);
    for (int file = target_file - 1; file <= target_file + 1; file += 2) {
        int square = 9 * file + knight_rank;
        if (shogi_on_board(file, knight_rank) && square != filled)
            count += board[square] == shogi_piece(side, SHOGI_KNIGHT);
    }
    return count;
}

static inline HOST_DEVICE int shogi_checkers(const struct shogi_position *position, int side)
{
    return shogi_attackers(position->board, position->king[side], 1 - side, SHOGI_NO_SQUARE,
                           SHOGI_NO_SQUARE);
}

enum shogi_reach {
    SHOGI_REACHES,
    SHOGI_OFF_PATTERN,
    SHOGI_BLOCKED,
};

/* Tells whether the piece on `from` can get to `to`. It ignores what stands on `to`. */
static inline HOST_DEVICE enum shogi_reach shogi_reach(const uint8_t *board, int from, int to)
{
    const int piece = board[from];
    const int files = to / 9 - from / 9;
    const int ranks = to % 9 - from % 9;

    if (shogi_type_of(piece) == SHOGI_KNIGHT) {
        int jump = shogi_side_of(piece) == SHOGI_BLACK ? -2 : 2;
        return ranks == jump && files * files == 1 ? SHOGI_REACHES : SHOGI_OFF_PATTERN;
    }
    if (from == to || (files != 0 && ranks != 0 && files * files != ranks * ranks))
        return SHOGI_OFF_PATTERN;

    int file_step = (files > 0) - (files < 0);
    int rank_step = (ranks > 0) - (ranks < 0);
    int step = 9 * file_step + rank_step;
    int direction = 3 * (file_step + 1) + rank_step + 1 - (step > 0);
    if (!shogi_moves_along(piece, direction, from + step == to))
        return SHOGI_OFF_PATTERN;
    for (int square = from + step; square != to; square += step) {
        if (board[square] != 0)
            return SHOGI_BLOCKED;
    }
    return SHOGI_REACHES;
}

#endif
