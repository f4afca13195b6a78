/* Decides whether one Lc0 record follows another in a game; that relation is called a link. A
 * record does not name its game, so the evidence is the board, the history, and the countdown of
 * plies_left. */
#ifndef KERNELS_LC0_LINK_H
#define KERNELS_LC0_LINK_H

#include "kernels/lc0/board.h"

/* A record whose position could be decoded. */
struct lc0_ply {
    struct lc0_sample sample;
    struct chess_position position; /* In the mover's frame. */
};

enum lc0_link {
    LC0_UNLINKED,
    /* With any of the following, the later record is evidently meant to be the next ply. Each
     * LC0_OTHER_ value names what does not fit. */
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
/* For a sound link, tells whether the played move is right only under the faulty indexing that Lc0
 * 0.32 uses for a transposed board. Unless the legal moves are symmetrical, such a record also
 * fails the policy check. */
bool lc0_move_is_untransposed(const struct lc0_ply *earlier, const struct lc0_ply *later);
/* Returns how many plies apart the records are in one game, or 0 if there is no evidence of
 * that. */
unsigned lc0_plies_between(const struct lc0_ply *earlier, const struct lc0_ply *later);
/* Tells whether the boards differ in few enough squares to be `plies` (1 or 2) moves apart. */
bool lc0_boards_are_near(const struct lc0_ply *earlier, const struct lc0_ply *later,
                         unsigned plies);
/* Returns the whole number of plies by which plies_left falls, or 0 if it does not. */
unsigned lc0_countdown(const struct lc0_sample *earlier, const struct lc0_sample *later);

/* Tells whether plies_left is in use. Old versions and some converters leave it at 0. */
static inline bool lc0_counts_down(const struct lc0_sample *earlier, const struct lc0_sample *later)
{
    return earlier->plies_left != 0 || later->plies_left != 0;
}

#endif
