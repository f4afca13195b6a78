/* How two Lc0 records stand to each other. Nothing in a record names its game, so that is told
 * from the countdown of plies_left, the history and the board. */
#ifndef KERNELS_LC0_LINK_H
#define KERNELS_LC0_LINK_H

#include "kernels/lc0/board.h"

/* A record that has a position. */
struct lc0_ply {
    struct lc0_sample sample;
    struct chess_position position; /* In the mover's frame. */
};

enum lc0_link {
    LC0_UNLINKED,
    /* In the rest, the later record is meant to be the next ply. */
    LC0_SOUND_LINK,
    LC0_OTHER_BOARD,
    LC0_OTHER_HISTORY,
    LC0_OTHER_MOVE,
    LC0_OTHER_COLOUR,
    LC0_OTHER_RIGHTS,
    LC0_OTHER_EN_PASSANT,
    LC0_OTHER_CLOCK,
};

enum lc0_link lc0_link_between(const struct lc0_ply *earlier, const struct lc0_ply *later);
/* Whether a sound link's played move is right only as Lc0 0.32 indexes a transposed board. Unless
 * the legal moves are symmetrical, such a record fails by its policy. */
bool lc0_move_is_untransposed(const struct lc0_ply *earlier, const struct lc0_ply *later);
/* How many plies apart they would be in one game, or 0 if nothing shows that. */
unsigned lc0_plies_between(const struct lc0_ply *earlier, const struct lc0_ply *later);
/* Whether so few moves, 1 or 2, could turn one board into the other. */
bool lc0_boards_are_near(const struct lc0_ply *earlier, const struct lc0_ply *later,
                         unsigned plies);
/* By how many whole plies the countdown falls, or 0. */
unsigned lc0_countdown(const struct lc0_sample *earlier, const struct lc0_sample *later);

/* Old versions and some converters leave it at 0. */
static inline bool lc0_counts_down(const struct lc0_sample *earlier, const struct lc0_sample *later)
{
    return earlier->plies_left != 0 || later->plies_left != 0;
}

#endif
