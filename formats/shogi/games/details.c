/* The operations on the plies of games, except for the check. */
#include "formats/shogi/shogi.h"

#include "formats/shogi/games/text.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"
#include "kernels/shogi/unpack.h"

static struct shogi_details details_of(const struct game_table *table, const struct game *game,
                                       size_t ply)
{
    const struct ply *plies = plies_of(table, game);
    struct shogi_details details = {
        .sample.position = game->start.shogi,
        .has_position = !(game->faults & (SHOGI_KING_SQUARE | SHOGI_POSITION_CODE | SHOGI_SYNTAX)),
        .fields = game->is_bare || game->is_placeholder ? 0 : SHOGI_FIELD_TARGETS,
        .piece_counts = shogi_piece_counts(&game->start.shogi),
        .stored_move = plies[ply].move,
        .stored_result = game->winner,
        .valid_results = "0 (draw), 1 (Black won) or 2 (White won)",
        .candidates = candidates_of(&plies[ply]),
    };
    if (game->faults & SHOGI_UNDECODABLE && game_format_of(table->format)->measure) {
        /* In .pack, one byte comes before the position. */
        const uint8_t *hcp = game->bytes + (table->format == &pack_format);
        struct shogi_unpack_notes notes;
        shogi_unpack(&shogi_codebook(SHOGI_HCP)->decoder, hcp, &details.sample.position, &notes);
        details.piece_counts = notes.piece_counts;
        details.bits_used = notes.bits_used;
    }
    for (size_t i = 0; details.has_position && i < ply; i++) {
        details.has_position = !(game->faults & SHOGI_UNDECODABLE) &&
                               !shogi_move_faults(&details.sample.position, plies[i].move);
        if (details.has_position)
            shogi_play(&details.sample.position, plies[i].move);
    }
    const int8_t results[] = {result_for(game->winner, game->start.shogi.turn & 1),
                              result_for(game->winner, ~game->start.shogi.turn & 1)};
    details.sample.targets = targets_at(game, plies, ply, results);
    details.sample.targets.ending = game->flags;
    return details;
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    (void)format;
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct parse_error *error = game_error_of(table, game, fault);
    if (error) {
        buffer_print(out, error->message);
    } else {
        const struct shogi_details details = details_of(table, game, index - game->first_ply);
        shogi_describe_fault(&details, fault, out);
    }
    const bool costs_game =
        fault & game->faults &
        (SHOGI_UNREPLAYABLE | SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL | SHOGI_RESULT_RANGE);
    if (costs_game)
        describe_cost(game, out);
}

static json_t *show(const struct format *format, const struct records *records, size_t index)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct shogi_details details = details_of(table, game, index - game->first_ply);
    json_t *values = shogi_show(&details);
    if (!game_format_of(format)->holds_positions)
        show_game(table, game, format->fields & SHOGI_FIELD_REASON, &values);
    return values;
}

static void copy(const struct records *records, size_t index, struct buffer *out)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    if (index - game->first_ply != game->first_dropped)
        return;
    if (table->format->traits.is_text)
        copy_text(game, table->format == &csa_format, out);
    else
        buffer_append(out, game->bytes, game->size);
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples)
{
    (void)compute;
    const struct game_table *table = records->decoded;
    memcpy(samples, BUFFER_ITEMS(&table->samples, struct shogi_sample) + first,
           count * sizeof(struct shogi_sample));
}

const struct record_ops game_record_ops = {
    .find_stored = find_stored_games,
    .check = check_games,
    .describe = describe,
    .show = show,
    .locate = locate_ply,
    .inherited_faults = inherited_ply_faults,
    .copy = copy,
    .decode = decode,
};
