/* The operations on the plies of games, except for the check. */
#include "formats/shogi/shogi.h"

#include "formats/shogi/games/text.h"
#include "formats/shogi/notation.h"
#include "kernels/shogi/replay.h"
#include "kernels/shogi/unpack.h"

static const struct parse_error *error_of(const struct game_table *table, const struct game *game,
                                          fault_set fault)
{
    for (size_t i = 0; i < game->error_count; i++) {
        const struct parse_error *error =
            &BUFFER_ITEMS(&table->errors, struct parse_error)[game->first_error + i];
        if (error->fault == fault)
            return error;
    }
    return NULL;
}

static struct shogi_details details_of(const struct game_table *table, const struct game *game,
                                       size_t ply)
{
    const struct ply *plies = plies_of(table, game);
    struct shogi_details details = {
        .sample.position = game->start,
        .has_position = !(game->faults & (SHOGI_KING_SQUARE | SHOGI_POSITION_CODE | SHOGI_SYNTAX)),
        .fields = game->is_bare || game->is_placeholder ? 0 : SHOGI_FIELD_TARGETS,
        .piece_counts = shogi_piece_counts(&game->start),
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
    const int8_t results[] = {result_for(game->winner, game->start.turn & 1),
                              result_for(game->winner, ~game->start.turn & 1)};
    details.sample.targets = targets_at(game, plies, ply, results);
    details.sample.targets.ending = game->flags;
    return details;
}

static void locate(const struct records *records, size_t index, fault_set fault,
                   struct location *place)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct ply *ply = &plies_of(table, game)[index - game->first_ply];
    const struct parse_error *error = error_of(table, game, fault);
    const bool is_of_game =
        error ? error->ply == SIZE_MAX : fault & game->faults & ~game->bad_ply_faults;
    place->offset = game->offset + (is_of_game ? 0 : ply->offset);
    place->line = !game->line ? 0
                              : game->line + (error        ? error->line
                                              : is_of_game ? game->start_line
                                                           : ply->line);
    if (game_format_of(table->format)->holds_positions)
        return;
    place->game = table->first_game + (uint64_t)(game - game_at(table, 0));
    place->ply = 1 + (error && error->ply != SIZE_MAX ? error->ply : index - game->first_ply);
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    (void)format;
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct parse_error *error = error_of(table, game, fault);
    if (error) {
        buffer_print(out, error->message);
    } else {
        const struct shogi_details details = details_of(table, game, index - game->first_ply);
        shogi_describe_fault(&details, fault, out);
    }
    const bool costs_game =
        fault & game->faults &
        (SHOGI_UNREPLAYABLE | SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL | SHOGI_RESULT_RANGE);
    if (costs_game && game->ply_count > 1)
        buffer_printf(out, "; this costs all %zu positions of the game", game->ply_count);
}

static json_t *show(const struct format *format, const struct records *records, size_t index)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct shogi_details details = details_of(table, game, index - game->first_ply);
    json_t *values = shogi_show(&details);
    if (game_format_of(format)->holds_positions)
        return values;
    json_put(&values, "game",
             json_from_count(table->first_game + (uint64_t)(game - game_at(table, 0))));
    if (format->fields & SHOGI_FIELD_REASON)
        json_put(&values, "reason", json_string(ending_names[game->ending]));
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

static fault_set inherited_faults(const struct records *records, size_t index)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const size_t ply = index - game->first_ply;
    fault_set placed = game->bad_ply_faults;
    fault_set here = ply == game->bad_ply ? placed : 0;
    for (size_t i = 0; i < game->error_count; i++) {
        const struct parse_error *error =
            &BUFFER_ITEMS(&table->errors, struct parse_error)[game->first_error + i];
        placed |= error->fault;
        here |= ply == (error->ply == SIZE_MAX ? 0 : min_u64(error->ply, game->ply_count - 1))
                    ? error->fault
                    : 0;
    }
    return game->faults & ~(here | (ply == 0 ? ~placed : 0));
}

static uint64_t find_stored(const struct records *records, const struct buffer *bytes)
{
    const struct game_table *table = records->decoded;
    size_t at = 0;
    for (size_t i = 0; i < game_count(table); i++) {
        const struct game *game = game_at(table, i);
        if (game->size > bytes->size - at || game->offset != game_at(table, 0)->offset + at ||
            (game->size > 0 && memcmp(bytes->data + at, game->bytes, game->size) != 0))
            return NO_OFFSET;
        at += game->size;
    }
    return at > 0 && at == bytes->size ? game_at(table, 0)->offset : NO_OFFSET;
}

const struct record_ops game_record_ops = {
    .find_stored = find_stored,
    .check = check_games,
    .describe = describe,
    .show = show,
    .locate = locate,
    .inherited_faults = inherited_faults,
    .copy = copy,
    .decode = decode,
};
