/* The replay's screen without AVX-512: tables and bitboards that follow the position. */
#ifndef KERNELS_SHOGI_MIRROR_H
#define KERNELS_SHOGI_MIRROR_H

#include "kernels/shogi/replay.h"

enum {
    SHOGI_LISTED_MOVE = 1 << 16, /* Stands for a played move that is among the candidates. */
};

/* The mirror is all zeros. */
void shogi_mirror_start(struct shogi_replay *replay);
/* Comes after the position has changed. `before` stood on the origin, and is 0 for a drop. */
void shogi_mirror_play(struct shogi_replay *replay, unsigned move, int before, int taken);
/* Whether all the moves are legal. */
bool shogi_mirror_passes(struct shogi_replay *replay, unsigned played,
                         struct shogi_candidates candidates);

#endif
