/* Writes kept games, and makes games of single positions. */
#include "formats/shogi/games/text.h"

#define SCORE_FAULTS (SHOGI_SCORE_RANGE | SHOGI_SCORE_MARKER | SHOGI_SCORE_RESULT)

/* In other formats, a position without a move becomes a game of no moves. */
static bool has_place_for(const struct format *target, unsigned move)
{
    return !shogi_move_is_missing(move) || game_format_of(target)->holds_positions ||
           game_format_of(target)->can_skip_plies;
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
    const struct game_list games = selected_games(conversion);
    const struct format *target = conversion->target;
    size_t last_piece = SIZE_MAX;
    for (struct game *game = games.first; game < games.end; game++) {
        struct ply *plies = plies_of(selection->records.decoded, game);
        const size_t kept = count_kept_plies(selection, game);
        if (kept == 0 && !keeps_empty_game(conversion, game))
            continue;
        if (target == conversion->source && kept == game->ply_count) {
            last_piece = game_format_of(target)->has_own_files ? SIZE_MAX : last_piece;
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
    struct game game = {.start.shogi = sample->position,
                        .start_ply = targets->ply,
                        .flags = (uint8_t)targets->ending};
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
