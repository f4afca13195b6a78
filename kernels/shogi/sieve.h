/* The move prefilter accepts the candidate moves that are certainly legal. It reports the others as
 * undecided, and the caller checks those with the rules of legality.h. */
#ifndef KERNELS_SHOGI_SIEVE_H
#define KERNELS_SHOGI_SIEVE_H

#include "kernels/shogi/replay_tables.h"

enum {
    SHOGI_MOVE_PREFILTER_WIDTH = 32,
    SHOGI_WIDE_MOVE_PREFILTER_WIDTH = 63, /* The last of the 64 lanes holds the played move. */
};

/* What the prefilter needs to know of a position, for the side to move. */
struct shogi_move_prefilter {
    shogi_squares occupied;
    shogi_squares remedies; /* All squares, unless the king is in check. */
    const struct shogi_replay_tables *tables;
    const uint8_t *movers; /* The king and pinned pieces are left out. */
    const uint8_t *obstacles;
    int side;
};

static ALWAYS_INLINE bool
shogi_move_prefilter_holds(const struct shogi_move_prefilter *move_prefilter, unsigned move)
{
    const uint32_t entry =
        move_prefilter->tables->moves[move_prefilter->side][move % SHOGI_MOVE_VALUES];
    const int to = shogi_move_to(move);
    const shogi_squares blocked =
        move_prefilter->tables->paths[entry >> PATH_SHIFT] & move_prefilter->occupied;
    const uint64_t hindrances = (uint64_t)blocked | (uint64_t)(blocked >> 64) |
                                (entry >> OBSTACLE_SHIFT & move_prefilter->obstacles[to]) |
                                move / SHOGI_MOVE_VALUES;
    return (hindrances != 0) | !(entry >> move_prefilter->movers[shogi_move_from(move)] & 1) |
           !(move_prefilter->remedies >> to & 1);
}

/* These two take up to SHOGI_MOVE_PREFILTER_WIDTH candidates, and return a bit for each undecided
 * one. */
static ALWAYS_INLINE uint32_t shogi_move_prefilter_portable(
    const struct shogi_move_prefilter *move_prefilter, const uint8_t *candidates, size_t count)
{
    uint32_t held = 0;
    while (count-- > 0)
        held = 2 * held + shogi_move_prefilter_holds(
                              move_prefilter, load_le16(candidates + count * SHOGI_CANDIDATE_SIZE));
    return held;
}

uint32_t shogi_move_prefilter_avx2(const struct shogi_move_prefilter *move_prefilter,
                                   const uint8_t *candidates, size_t count);

struct shogi_sifting {
    uint64_t held;
    bool holds_played, has_visits, has_repeat;
};

/* Takes up to SHOGI_WIDE_MOVE_PREFILTER_WIDTH candidates. It reads only the replay's position, and
 * needs no bitboards. */
struct shogi_sifting shogi_move_prefilter_avx512(const struct shogi_replay *replay, unsigned played,
                                                 struct shogi_candidates candidates);

#endif
