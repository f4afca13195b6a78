#ifndef KERNELS_SHOGI_MIRROR_H
#define KERNELS_SHOGI_MIRROR_H

#include "kernels/shogi/replay.h"

enum {
    SHOGI_LISTED_MOVE = 1 << 16, /* Replaces a played move that is already among the candidates. */
};

/* These three are the move prefilter for CPUs without AVX-512. The first fills in the replay's
 * bitboards and tables, which must be zeroed. */
void shogi_mirror_start(struct shogi_replay *replay);
/* Updates them after `move` has been played in the replay's position. `before` is the piece that
 * stood on the origin, or 0 for a drop. */
void shogi_mirror_play(struct shogi_replay *replay, unsigned move, int before, int taken);
/* Returns true if the played move and all candidates are legal. */
bool shogi_mirror_passes(struct shogi_replay *replay, unsigned played,
                         struct shogi_candidates candidates);

#endif
