#include "formats/shogi/games/table.h"

#include <pthread.h>
#include <stdlib.h>

#include "kernels/shogi/unpack.h"

static void table_free(void *state)
{
    struct game_table *table = state;
    buffer_free(&table->games);
    buffer_free(&table->plies);
    buffer_free(&table->errors);
    buffer_free(&table->samples);
    arena_free(&table->arena);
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
        game_error(table, SHOGI_SYNTAX, SIZE_MAX, game->start_line,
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
        fault | (fault & (SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL) ? SHOGI_BROKEN_GAME : 0);
}

void game_start_from_hcp(struct game *game, const uint8_t *hcp)
{
    struct shogi_unpack_notes notes;
    const fault_set faults =
        shogi_unpack(&shogi_codebook(SHOGI_HCP)->decoder, hcp, &game->start, &notes);
    game->faults |= faults | (faults & SHOGI_UNDECODABLE ? 0 : shogi_position_faults(&game->start));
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

int8_t result_for(enum winner winner, int turn)
{
    static const int8_t results[2][WINNER_UNKNOWN + 1] = {{0, 1, -1, 2, 0}, {0, -1, 1, 2, 0}};
    return results[turn][winner];
}

enum winner winner_of(int result, int turn)
{
    if (result < -1 || result > 1)
        return WINNER_INVALID;
    return result == 0                             ? WINNER_NOBODY
           : (result > 0) == (turn == SHOGI_BLACK) ? WINNER_BLACK
                                                   : WINNER_WHITE;
}

enum ending ending_of_flags(unsigned flags, enum winner winner)
{
    if (flags & SHOGI_ENDED_BY_REPETITION)
        return ENDING_REPETITION;
    if (flags & SHOGI_ENDED_BY_DECLARATION)
        return ENDING_DECLARATION;
    if (flags & SHOGI_ENDED_BY_MOVE_LIMIT)
        return ENDING_MOVE_LIMIT;
    return winner == WINNER_UNKNOWN  ? ENDING_UNKNOWN
           : winner == WINNER_NOBODY ? ENDING_DRAW
                                     : ENDING_RESIGNATION;
}

static struct shogi_position opening;

static void set_up_opening(void)
{
    static const int back_rank[] = {SHOGI_LANCE, SHOGI_KNIGHT, SHOGI_SILVER, SHOGI_GOLD,
                                    SHOGI_KING};
    for (size_t file = 0; file < 9; file++) {
        opening.board[9 * file + 8] = (uint8_t)back_rank[min_u64(file, 8 - file)];
        opening.board[9 * file + 7] = file == 1 ? SHOGI_ROOK : file == 7 ? SHOGI_BISHOP : 0;
        opening.board[9 * file + 6] = SHOGI_PAWN;
    }
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        if (square % 9 > 5 && opening.board[square])
            opening.board[SHOGI_SQUARES - 1 - square] =
                (uint8_t)shogi_piece(SHOGI_WHITE, opening.board[square]);
    }
    opening.king[SHOGI_BLACK] = 9 * 4 + 8;
    opening.king[SHOGI_WHITE] = 9 * 4;
}

const struct shogi_position *standard_opening(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_opening);
    return &opening;
}
