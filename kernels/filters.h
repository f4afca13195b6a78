/* The filters that leave good positions and games out. Zero is the default of every member. */
#ifndef KERNELS_FILTERS_H
#define KERNELS_FILTERS_H

#include "base/bytes.h"

struct game_filters {
    uint64_t min_ply, max_ply;
    uint64_t score_bound; /* Scores pass if their magnitude is below this. */
    bool drops_draws, drops_repeats;
    uint64_t min_moves, min_rating;
    unsigned endings; /* It has a bit for each ending that passes. */
    bool keeps_all_plies;
    bool drops_in_check, drops_tactical;
    uint64_t min_pieces;
};

static inline bool filters_boards(const struct game_filters *filters)
{
    return filters->drops_in_check || filters->drops_tactical || filters->min_pieces;
}

static inline HOST_DEVICE bool filters_positions(const struct game_filters *filters)
{
    return filters->min_ply || filters->max_ply || filters->score_bound || filters->drops_draws;
}

/* The first move is ply 1. */
static inline HOST_DEVICE bool filters_drop(const struct game_filters *filters, unsigned ply,
                                            int score, bool is_draw)
{
    const unsigned size = (unsigned)(score < 0 ? -score : score);
    return ply < filters->min_ply || (filters->max_ply && ply > filters->max_ply) ||
           (filters->score_bound && size >= filters->score_bound) ||
           (filters->drops_draws && is_draw);
}

#endif
