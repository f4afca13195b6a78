/* Applies the filters. */
#ifndef FORMATS_GAMES_FILTERS_H
#define FORMATS_GAMES_FILTERS_H

#include "formats/games/table.h"

static inline bool filters_positions(const struct game_filters *filters)
{
    return filters->min_ply || filters->max_ply || filters->score_bound || filters->drops_draws;
}

static inline bool position_is_filtered(const struct game_filters *filters,
                                        const struct shogi_targets *targets)
{
    const unsigned size = (unsigned)(targets->score < 0 ? -targets->score : targets->score);
    return targets->ply < filters->min_ply ||
           (filters->max_ply && targets->ply > filters->max_ply) ||
           (filters->score_bound && size >= filters->score_bound) ||
           (filters->drops_draws && targets->known & SHOGI_KNOWS_RESULT && targets->result == 0);
}

static inline bool game_is_filtered(const struct game_filters *filters, const struct game *game)
{
    return game->ply_count - game->is_bare < filters->min_moves ||
           min_u64(game->ratings[0], game->ratings[1]) < filters->min_rating ||
           (filters->endings && !(filters->endings >> game->ending & 1)) ||
           (filters->drops_draws && game->winner == WINNER_NOBODY);
}

/* Fails if a filter asks for what the input lacks, or for what the target, which may be NULL,
 * cannot express. */
bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err);

#endif
