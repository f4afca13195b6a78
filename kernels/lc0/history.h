/* The earlier positions that an Lc0 record holds. */
#ifndef KERNELS_LC0_HISTORY_H
#define KERNELS_LC0_HISTORY_H

#include "kernels/lc0/board.h"

/* The legal move that gives the pieces of `after`, had the mover every right to castle or to take
 * en passant; or CHESS_NO_MOVE. Each side has one king in both. */
unsigned lc0_find_move(const struct chess_position *before, const struct chess_position *after);

/* The first slot that cannot have come before the one above it, or 0. `now` is slot 0.
 * `vetted` is NULL, or a record with a position and no false slot, whose history need not be gone
 * through again. */
unsigned lc0_find_false_slot(const struct lc0_sample *sample, const struct chess_position *now,
                             const struct lc0_sample *vetted);
/* The first slot whose repetition plane is neither full nor empty, or LC0_SLOTS. */
unsigned lc0_find_torn_repetition(const struct lc0_sample *sample);

enum lc0_overlap {
    LC0_HISTORIES_DIFFER,
    LC0_HISTORIES_FIT, /* Where both have a position. */
    LC0_HISTORIES_MATCH,
};

/* Of records in input format 1 or 2 that would be 1 to 7 plies apart. */
enum lc0_overlap lc0_compare_histories(const struct lc0_sample *earlier,
                                       const struct lc0_sample *later, unsigned plies);

#endif
