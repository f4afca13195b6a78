#include "formats/common/game_options.h"

const char *const ending_names[ENDINGS] = {
    "unknown", "resign", "repetition", "move-limit",      "declaration",
    "draw",    "time",   "illegal",    "perpetual-check", "interrupted"};

bool filters_suit(const struct game_filters *filters, const struct format *source, field_set fields,
                  const struct format *target, struct error *err)
{
    static const struct position_ops none;
    const struct position_ops *positions =
        source->family->positions ? source->family->positions : &none;
    const bool has_games = source->traits.has_game_lengths;
    const bool cuts_games = has_games && target && target->traits.needs_every_ply;
    const struct {
        bool is_given, is_possible, cuts;
        const char *name, *needs;
    } uses[] = {
        {filters->min_ply, fields & positions->ply_field, true, "min-ply", "ply numbers"},
        {filters->max_ply, fields & positions->ply_field, true, "max-ply", "ply numbers"},
        {filters->score_bound, fields & positions->target_field, true, "max-score", "scores"},
        {filters->drops_draws, fields & positions->target_field, false, "drop-draws", "results"},
        {filters->drops_repeats, has_games && fields & positions->repeat_field, true,
         "drop-repeats", "whole games of shogi"},
        {filters->drops_in_check, positions->filters_boards, true, "drop-in-check",
         "chess positions of NNUE data"},
        {filters->min_pieces, positions->filters_boards, true, "min-pieces",
         "chess positions of NNUE data"},
        {filters->drops_tactical, positions->filters_boards && fields & positions->move_field, true,
         "drop-tactical", "chess moves"},
        {filters->min_moves, has_games, false, "min-moves", "whole games"},
        {filters->min_rating, fields & positions->rating_field, false, "min-rating", "ratings"},
        {filters->endings, fields & positions->ending_field, false, "endings", "games' endings"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        if (uses[i].is_given && !uses[i].is_possible)
            return fail(err, "--%s needs %s, which this %s input does not have", uses[i].name,
                        uses[i].needs, source->name);
        if (uses[i].is_given && uses[i].cuts && cuts_games)
            return fail(err,
                        "--%s leaves out single positions, which %s cannot express; write %s, "
                        "or a format of positions",
                        uses[i].name, target->name,
                        positions->filters_boards ? "binpack" : "hcpe3");
    }
    return true;
}
