/* Locates plies, and chooses the games that a conversion writes. */
#include "formats/common/lines.h"
#include "formats/games/format.h"

const struct parse_error *game_error_of(const struct game_table *table, const struct game *game,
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

void locate_ply(const struct records *records, size_t index, fault_set fault,
                struct location *place)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct ply *ply = &plies_of(table, game)[index - game->first_ply];
    const struct parse_error *error = game_error_of(table, game, fault);
    const bool is_of_game =
        error ? error->ply == SIZE_MAX : fault & game->faults & ~game->bad_ply_faults;
    place->offset = game->offset + (is_of_game ? 0 : ply->offset);
    place->line = !game->line ? 0
                              : game->line + (error        ? error->line
                                              : is_of_game ? game->start_line
                                              : ply->line  ? ply->line
                                                           : count_lines(game->bytes, ply->offset));
    if (game_format_of(table->format)->holds_positions)
        return;
    place->game = table->first_game + (uint64_t)(game - game_at(table, 0));
    place->ply = 1 + (error && error->ply != SIZE_MAX ? error->ply : index - game->first_ply);
}

fault_set inherited_ply_faults(const struct records *records, size_t index)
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

uint64_t find_stored_games(const struct records *records, const struct buffer *bytes)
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

void describe_cost(const struct game *game, struct buffer *out)
{
    if (game->ply_count > 1)
        buffer_printf(out, "; this costs all %zu positions of the game", game->ply_count);
}

void show_game(const struct game_table *table, const struct game *game, bool has_ending,
               json_t **values)
{
    json_put(values, "game",
             json_from_count(table->first_game + (uint64_t)(game - game_at(table, 0))));
    if (has_ending)
        json_put(values, "reason", json_string(ending_names[game->ending]));
}

/* --split and --shuffle place a game by its records, so they drop games of no moves, unless the
 * batch has nothing else. */
static bool is_split_up(const struct conversion *conversion)
{
    return conversion->is_split_up && conversion->selection.records.count > 0;
}

struct game_list selected_games(const struct conversion *conversion)
{
    const struct selection *selection = &conversion->selection;
    const struct game_table *table = selection->records.decoded;
    if (is_split_up(conversion) ? selection->first == selection->end : game_count(table) == 0)
        return (struct game_list){0};
    if (is_split_up(conversion))
        return (struct game_list){game_of_ply(table, selection->first),
                                  game_of_ply(table, selection->end - 1) + 1};
    return (struct game_list){game_at(table, 0), game_at(table, game_count(table))};
}

size_t count_kept_plies(const struct selection *selection, const struct game *game)
{
    size_t kept = 0;
    for (size_t i = 0; i < game->ply_count; i++)
        kept += selection_keeps(selection, game->first_ply + i);
    return kept;
}

bool keeps_empty_game(const struct conversion *conversion, const struct game *game)
{
    const struct format *target = conversion->target;
    const bool lacks_result =
        target->write->needed_fields & target->family->positions->target_field &&
        game->winner == WINNER_UNKNOWN;
    return game->ply_count == 0 && !is_split_up(conversion) &&
           !(game->faults & conversion->selection.dropped) && !lacks_result &&
           !game_is_filtered(conversion->filters, game);
}
