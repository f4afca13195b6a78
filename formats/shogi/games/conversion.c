/* Writes kept games, and makes games of single positions. */
#include "formats/shogi/games/text.h"

#define SCORE_FAULTS (SHOGI_SCORE_RANGE | SHOGI_SCORE_MARKER | SHOGI_SCORE_RESULT)

/* In other formats, a position without a move becomes a game of no moves. */
static bool has_place_for(const struct format *target, unsigned move)
{
    return !shogi_move_is_missing(move) || game_format_of(target)->holds_positions ||
           game_format_of(target)->can_skip_plies;
}

static size_t count_kept(const struct selection *selection, const struct game *game)
{
    size_t kept = 0;
    for (size_t i = 0; i < game->ply_count; i++)
        kept += selection_keeps(selection, game->first_ply + i);
    return kept;
}

static void blank_dropped(const struct selection *selection, const struct game *game,
                          struct ply *plies)
{
    for (size_t i = 0; i < game->ply_count; i++) {
        const fault_set dropped = selection->faults[game->first_ply + i] & selection->dropped;
        plies[i].is_no_sample |= dropped != 0;
        plies[i].score = (int16_t)(dropped & SCORE_FAULTS ? 0 : plies[i].score);
    }
}

void pack_games(const struct conversion *conversion, struct buffer *out)
{
    const struct selection *selection = &conversion->selection;
    const struct game_table *table = selection->records.decoded;
    const struct format *target = conversion->target;
    /* --split and --shuffle place a game by its records, so they drop games of no moves, unless the
     * batch has nothing else. */
    const bool is_split_up = conversion->is_split_up && selection->records.count > 0;
    if (is_split_up ? selection->first == selection->end : game_count(table) == 0)
        return;
    struct game *first = is_split_up ? game_of_ply(table, selection->first) : game_at(table, 0);
    const struct game *end = is_split_up ? game_of_ply(table, selection->end - 1) + 1
                                         : game_at(table, game_count(table));
    size_t last_piece = SIZE_MAX;
    for (struct game *game = first; game < end; game++) {
        struct ply *plies = plies_of(table, game);
        const size_t kept = count_kept(selection, game);
        const bool lacks_result =
            (target->write->needed_fields & SHOGI_FIELD_TARGETS) && game->winner == WINNER_UNKNOWN;
        const bool is_empty_and_kept = game->ply_count == 0 && !is_split_up &&
                                       !(game->faults & selection->dropped) && !lacks_result &&
                                       !game_is_filtered(conversion->filters, game);
        if (kept == 0 && !is_empty_and_kept)
            continue;
        if (target == conversion->source && kept == game->ply_count) {
            if (target->write->open_writer)
                pack_stored_text(game, &last_piece, out);
            else
                buffer_append(out, game->bytes, game->size);
            continue;
        }
        blank_dropped(selection, game, plies);
        struct game written = *game;
        written.ply_count =
            game->ply_count == 1 ? has_place_for(target, plies->move) : game->ply_count;
        game_format_of(target)->write(&written, plies, out);
    }
}

void write_as_game(const struct format *target, const struct shogi_sample *sample,
                   struct shogi_candidates candidates, struct buffer *out)
{
    const struct shogi_targets *targets = &sample->targets;
    struct game game = {
        .start = sample->position, .start_ply = targets->ply, .flags = (uint8_t)targets->ending};
    game.winner = targets->known & SHOGI_KNOWS_RESULT
                      ? winner_of(targets->result, sample->position.turn)
                      : WINNER_UNKNOWN;
    game.ending = targets->ending ? ending_of_flags(targets->ending, game.winner) : ENDING_UNKNOWN;
    game.ply_count = has_place_for(target, targets->move);
    const struct ply ply = {.move = targets->move,
                            .score = targets->score,
                            .has_score = targets->known & SHOGI_KNOWS_SCORE,
                            .candidate_count = (uint16_t)candidates.count,
                            .candidates = candidates.bytes};
    game_format_of(target)->write(&game, &ply, out);
}
