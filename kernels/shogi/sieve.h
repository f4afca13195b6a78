/* Passes the candidates that are surely legal, and holds back those that need a closer look. */
#ifndef KERNELS_SHOGI_SIEVE_H
#define KERNELS_SHOGI_SIEVE_H

#include "kernels/shogi/replay_tables.h"

enum {
    SHOGI_MOVE_PREFILTER_WIDTH = 32,
    SHOGI_WIDE_MOVE_PREFILTER_WIDTH = 63, /* The last lane is the played move's. */
};

/* A position, as the side to move sees it. */
struct shogi_move_prefilter {
    shogi_squares occupied;
    shogi_squares remedies; /* Where a piece may go: anywhere, unless the king is in check. */
    const struct shogi_replay_tables *tables;
    const uint8_t *movers; /* Without the king and the pinned pieces. */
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

/* Both take up to SHOGI_MOVE_PREFILTER_WIDTH candidates, and return a bit for each that is held
 * back. */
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

/* Takes up to SHOGI_WIDE_MOVE_PREFILTER_WIDTH candidates, and needs no mirror of the position. */
struct shogi_sifting shogi_move_prefilter_avx512(const struct shogi_replay *replay, unsigned played,
                                                 struct shogi_candidates candidates);

#endif
