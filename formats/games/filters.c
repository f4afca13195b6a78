#include "formats/games/filters.h"

#include "formats/games/format.h"

bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err)
{
    const struct family *family = source->family;
    const field_set of_shogi = family == &shogi_family ? fields : 0;
    const bool has_games = game_format_of(source) && !game_format_of(source)->holds_positions;
    const bool cuts_games = has_games && game_format_of(target) &&
                            !game_format_of(target)->holds_positions &&
                            !game_format_of(target)->can_skip_plies;
    const struct {
        bool is_given, is_possible, cuts;
        const char *name, *needs;
    } uses[] = {
        {filters->min_ply, fields & family->ply_field, true, "min-ply", "ply numbers"},
        {filters->max_ply, fields & family->ply_field, true, "max-ply", "ply numbers"},
        {filters->score_bound, fields & family->target_field, true, "max-score", "scores"},
        {filters->drops_draws, fields & family->target_field, false, "drop-draws", "results"},
        {filters->min_moves, has_games, false, "min-moves", "whole games"},
        {filters->min_rating, of_shogi & SHOGI_FIELD_PLAYERS, false, "min-rating", "ratings"},
        {filters->endings, of_shogi & SHOGI_FIELD_REASON, false, "endings", "games' endings"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        if (uses[i].is_given && !uses[i].is_possible)
            return fail(err, "--%s needs %s, which this %s input does not have", uses[i].name,
                        uses[i].needs, source->name);
        if (uses[i].is_given && uses[i].cuts && cuts_games)
            return fail(err,
                        "--%s leaves out single positions, which %s cannot express; write hcpe3, "
                        "or a format of positions",
                        uses[i].name, target->name);
    }
    return true;
}
