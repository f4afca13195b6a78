/* Finds the moves that return to a recent board, which dlshogi does not train on. */
#ifndef KERNELS_SHOGI_RECENT_BOARDS_H
#define KERNELS_SHOGI_RECENT_BOARDS_H

#include "kernels/shogi/position.h"

enum {
    SHOGI_RECENT_PLIES = 16,
};

/* Set `count` to 0 for each game. */
struct shogi_recent_boards {
    size_t count;
    struct shogi_position positions[SHOGI_RECENT_PLIES + 1]; /* A ring. */
};

/* Adds the game's next position. Returns true if a recent one had the same board and side to move,
 * with hands that were equal, better or worse. A perpetual check does not count. */
bool shogi_recent_boards_add(struct shogi_recent_boards *recent,
                             const struct shogi_position *position);

#endif
