#include "formats/games/table.h"

#include <stdlib.h>

static void table_free(void *state)
{
    struct game_table *table = state;
    buffer_free(&table->games);
    buffer_free(&table->plies);
    buffer_free(&table->errors);
    buffer_free(&table->samples);
    arena_free(&table->arena);
    text_decoder_free(&table->decoder);
    free(table->replay);
    free(table);
}

struct game_table *game_table_of(struct batch *batch, const struct format *format)
{
    struct game_table *table = workspace_state(batch, sizeof *table, table_free);
    if (table)
        table->format = format;
    return table;
}

struct game_table *game_table_begin(struct batch *batch, const struct format *format)
{
    struct game_table *table = game_table_of(batch, format);
    if (table) {
        table->games.size = table->plies.size = table->errors.size = table->samples.size = 0;
        arena_reset(&table->arena);
    }
    return table;
}

static struct game *last_game(const struct game_table *table)
{
    return game_at(table, game_count(table) - 1);
}

struct game *game_add(struct game_table *table)
{
    struct game *game = buffer_extend(&table->games, sizeof *game);
    table->arena.failed |= !game;
    if (game)
        *game = (struct game){.winner = WINNER_UNKNOWN,
                              .first_error = BUFFER_COUNT(&table->errors, struct parse_error),
                              .first_ply = ply_count(table)};
    return game;
}

struct ply *game_add_plies(struct game_table *table, size_t count)
{
    struct game *game = last_game(table);
    if (game->ply_count + count > MAX_PLIES) {
        game_error(table, game_faults_of(table)->syntax, SIZE_MAX, game->start_line,
                   "the game has more than the limit of 65,535 moves");
        return NULL;
    }
    struct ply *plies = buffer_extend(&table->plies, count * sizeof *plies);
    table->arena.failed |= !plies;
    game->ply_count += plies ? count : 0;
    return plies ? memset(plies, 0, count * sizeof *plies) : NULL;
}

void game_retract(struct game_table *table)
{
    table->plies.size = last_game(table)->first_ply * sizeof(struct ply);
    table->errors.size = last_game(table)->first_error * sizeof(struct parse_error);
    table->games.size -= sizeof(struct game);
}

void game_retract_ply(struct game_table *table)
{
    last_game(table)->ply_count--;
    table->plies.size -= sizeof(struct ply);
}

void game_error(struct game_table *table, fault_set fault, size_t ply, uint32_t line,
                const char *format, ...)
{
    struct game *game = last_game(table);
    if (game->faults & fault)
        return;
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    const struct parse_error error = {.fault = fault,
                                      .ply = ply,
                                      .line = line,
                                      .message = arena_copy(&table->arena, text.data, text.size)};
    buffer_append(&table->errors, &error, sizeof error);
    table->arena.failed |= text.failed || table->errors.failed;
    buffer_free(&text);
    game->error_count += !table->arena.failed;
    game->faults |=
        fault | (fault & game_faults_of(table)->bad_moves ? game_faults_of(table)->broken_game : 0);
}

struct game *game_of_ply(const struct game_table *table, size_t index)
{
    size_t low = 0;
    for (size_t high = game_count(table) - 1; low < high;) {
        const size_t middle = (low + high + 1) / 2;
        if (game_at(table, middle)->first_ply <= index)
            low = middle;
        else
            high = middle - 1;
    }
    return game_at(table, low);
}

enum winner winner_of(int result, int turn)
{
    if (result < -1 || result > 1)
        return WINNER_INVALID;
    return result == 0 ? WINNER_NOBODY : (result > 0) == (turn == 0) ? WINNER_FIRST : WINNER_SECOND;
}
