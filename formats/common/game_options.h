/* Which good positions and games are left out. Zero is the default of every member. */
#ifndef FORMATS_COMMON_GAME_OPTIONS_H
#define FORMATS_COMMON_GAME_OPTIONS_H

#include "base/bytes.h"
#include "formats/format.h"

enum ending {
    ENDING_UNKNOWN,
    ENDING_RESIGNATION, /* Mate too. */
    ENDING_REPETITION,
    ENDING_MOVE_LIMIT,
    ENDING_DECLARATION,
    ENDING_DRAW, /* For another reason, or for none that is known. */
    ENDING_TIME,
    ENDING_ILLEGAL_MOVE,
    ENDING_PERPETUAL_CHECK,
    ENDING_INTERRUPTION,
    ENDINGS,
};

/* As --endings spells it. */
extern const char *const ending_names[ENDINGS];

struct game_filters {
    uint64_t min_ply, max_ply;
    uint64_t score_bound; /* One more than the largest size that passes. */
    bool drops_draws;
    uint64_t min_moves, min_rating;
    unsigned endings; /* A bit for each that passes. */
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

/* Fails if a filter asks for what the input lacks, or for what the target, which may be NULL,
 * cannot express. */
bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err);

#endif
