/* The move prefilter accepts the candidate moves that are certainly legal. It reports the others as
 * undecided, and the caller checks those with the rules of legality.h. */
#ifndef KERNELS_SHOGI_MOVE_PREFILTER_H
#define KERNELS_SHOGI_MOVE_PREFILTER_H

#include "kernels/shogi/replay_tables.h"

enum {
    SHOGI_MOVE_PREFILTER_WIDTH = 32,
    SHOGI_WIDE_MOVE_PREFILTER_WIDTH = 63, /* The last of the 64 lanes holds the played move. */
};

/* What the prefilter needs to know of a position, for the side to move. */
struct shogi_move_prefilter {
    shogi_squares occupied;
    shogi_squares allowed_targets; /* All squares, unless the king is in check. */
    const struct shogi_replay_tables *tables;
    const uint8_t *movers; /* The king and pinned pieces are left out. */
    const uint8_t *obstacles;
    int side;
};

static ALWAYS_INLINE bool shogi_move_is_undecided(const struct shogi_move_prefilter *prefilter,
                                                  unsigned move)
{
    const uint32_t entry = prefilter->tables->moves[prefilter->side][move % SHOGI_MOVE_VALUES];
    const int to = shogi_move_to(move);
    const shogi_squares blocked =
        prefilter->tables->paths[entry >> PATH_SHIFT] & prefilter->occupied;
    const uint64_t hindrances = (uint64_t)blocked | (uint64_t)(blocked >> 64) |
                                (entry >> OBSTACLE_SHIFT & prefilter->obstacles[to]) |
                                move / SHOGI_MOVE_VALUES;
    return (hindrances != 0) | !(entry >> prefilter->movers[shogi_move_from(move)] & 1) |
           !(prefilter->allowed_targets >> to & 1);
}

/* These two take up to SHOGI_MOVE_PREFILTER_WIDTH candidates, and return a bit for each undecided
 * one. */
static ALWAYS_INLINE uint32_t shogi_move_prefilter_portable(
    const struct shogi_move_prefilter *prefilter, const uint8_t *candidates, size_t count)
{
    uint32_t undecided = 0;
    while (count-- > 0)
        undecided = 2 * undecided +
                    shogi_move_is_undecided(prefilter,
                                            load_le16(candidates + count * SHOGI_CANDIDATE_SIZE));
    return undecided;
}

uint32_t shogi_move_prefilter_avx2(const struct shogi_move_prefilter *prefilter,
                                   const uint8_t *candidates, size_t count);

struct shogi_prefiltered_moves {
    uint64_t undecided;
    bool played_is_undecided, has_visits, has_repeat;
};

/* Takes up to SHOGI_WIDE_MOVE_PREFILTER_WIDTH candidates. It reads only the replay's position, and
 * needs no bitboards. */
struct shogi_prefiltered_moves shogi_move_prefilter_avx512(const struct shogi_replay *replay,
                                                           unsigned played,
                                                           struct shogi_candidates candidates);

enum {
    SHOGI_LISTED_MOVE = 1 << 16, /* Replaces a played move that is already among the candidates. */
};

/* These three are the move prefilter for CPUs without AVX-512. The first fills in the replay's
 * bitboards and tables, which must be zeroed. */
void shogi_bitboards_start(struct shogi_replay *replay);
/* Updates them after `move` has been played in the replay's position. `before` is the piece that
 * stood on the origin, or 0 for a drop. */
void shogi_bitboards_play(struct shogi_replay *replay, unsigned move, int before, int taken);
/* Returns true if the played move and all candidates are legal. */
bool shogi_bitboards_all_legal(struct shogi_replay *replay, unsigned played,
                               struct shogi_candidates candidates);

#endif
