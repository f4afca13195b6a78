/* Applies the filters. */
#ifndef FORMATS_GAMES_FILTERS_H
#define FORMATS_GAMES_FILTERS_H

#include "formats/games/table.h"

static inline bool position_is_filtered(const struct game_filters *filters,
                                        const struct shogi_targets *targets)
{
    return filters_drop(filters, targets->ply, targets->score,
                        targets->known & SHOGI_KNOWS_RESULT && targets->result == 0);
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
