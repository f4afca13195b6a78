/* The options that leave good positions and games out. Zero is the default of every member. */
#ifndef FORMATS_COMMON_GAME_OPTIONS_H
#define FORMATS_COMMON_GAME_OPTIONS_H

#include "base/bytes.h"
#include "formats/format.h"

enum ending {
    ENDING_UNKNOWN,
    ENDING_RESIGNATION, /* This includes mate. */
    ENDING_REPETITION,
    ENDING_MOVE_LIMIT,
    ENDING_DECLARATION,
    ENDING_DRAW, /* A draw for another reason, or for an unknown one. */
    ENDING_TIME,
    ENDING_ILLEGAL_MOVE,
    ENDING_PERPETUAL_CHECK,
    ENDING_INTERRUPTION,
    ENDINGS,
};

/* The names that --endings takes. */
extern const char *const ending_names[ENDINGS];

struct game_filters {
    uint64_t min_ply, max_ply;
    uint64_t score_bound; /* Scores pass if their magnitude is below this. */
    bool drops_draws;
    uint64_t min_moves, min_rating;
    unsigned endings; /* It has a bit for each ending that passes. */
    bool keeps_all_plies;
};

static inline bool filters_positions(const struct game_filters *filters)
{
    return filters->min_ply || filters->max_ply || filters->score_bound || filters->drops_draws;
}

/* The first move is ply 1. */
static inline bool filters_drop(const struct game_filters *filters, unsigned ply, int score,
                                bool is_draw)
{
    const unsigned size = (unsigned)(score < 0 ? -score : score);
    return ply < filters->min_ply || (filters->max_ply && ply > filters->max_ply) ||
           (filters->score_bound && size >= filters->score_bound) ||
           (filters->drops_draws && is_draw);
}

/* Fails if a filter needs what the input lacks, or what the target, if any, cannot express. */
bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err);

#endif
