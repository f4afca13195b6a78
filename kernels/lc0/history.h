/* Checks the earlier positions that an Lc0 record holds. */
#ifndef KERNELS_LC0_HISTORY_H
#define KERNELS_LC0_HISTORY_H

#include "kernels/lc0/board.h"

/* Returns the legal move that leads to the pieces of `after`, or CHESS_NO_MOVE. It assumes that the
 * mover has every right to castle and to capture en passant. Both positions must have one king on
 * each side. */
unsigned lc0_find_move(const struct chess_position *before, const struct chess_position *after);

/* Returns the first slot whose position cannot have preceded the previous slot's, or 0 if all are
 * valid. `now` is the position of slot 0. `known_good` is NULL or a record with a valid position
 * and history; slots that it shares with `sample` are not checked again. */
unsigned lc0_find_bad_slot(const struct lc0_sample *sample, const struct chess_position *now,
                           const struct lc0_sample *known_good);
/* Returns the first slot whose repetition plane is neither full nor empty, or LC0_SLOTS. */
unsigned lc0_find_partial_repetition(const struct lc0_sample *sample);

enum lc0_overlap {
    LC0_HISTORIES_DIFFER,
    LC0_HISTORIES_FIT, /* They agree in every slot that is filled in both. */
    LC0_HISTORIES_MATCH,
};

/* Compares the histories of two records that would be `plies` (1 to 7) apart in one game. Both must
 * have input format 1 or 2. */
enum lc0_overlap lc0_compare_histories(const struct lc0_sample *earlier,
                                       const struct lc0_sample *later, unsigned plies);

#endif
