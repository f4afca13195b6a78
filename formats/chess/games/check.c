/* Replays chess games, and describes their plies. */
#include "formats/chess/games/games.h"
#include "formats/chess/notation.h"

const struct game_faults chess_game_faults = {
    .syntax = CHESS_SYNTAX,
    .bad_moves = CHESS_MOVE_ILLEGAL | CHESS_OTHER_VARIANT,
    .broken_game = CHESS_BROKEN_GAME,
    .odd_ending = CHESS_RESULT_RANGE,
    .harmless = CHESS_RESULT_MISSING | CHESS_UNUSED_BITS,
};

void start_chess_game(struct game *game, const struct chess_sample *start)
{
    const unsigned layout = chess_layout_faults(&start->position);
    const unsigned faults = layout ? layout : chess_persistent_faults(&start->position);
    struct chess_sample normalised = *start;
    chess_normalise(&normalised);
    game->start.chess = normalised.position;
    game->start_ply =
        (uint16_t)min_u64(chess_ply_of(start->fullmove, start->position.turn) + 1U, UINT16_MAX);
    game->faults |= faults | (faults & CHESS_UNPLAYABLE_START ? CHESS_BROKEN_GAME : 0);
}

static ALWAYS_INLINE struct chess_targets targets_at(const struct game *game, const struct ply *ply,
                                                     size_t index)
{
    const int turn = (int)((game->start.chess.turn ^ index) & 1);
    return (struct chess_targets){
        .score = (int16_t)(ply->has_score ? ply->score : CHESS_SKIP_SCORE),
        .ply = (uint16_t)min_u64(game->start_ply + index - (game->start_ply > 0), UINT16_MAX),
        .result = (int8_t)(game->winner == WINNER_UNKNOWN ? CHESS_NO_RESULT
                                                          : result_for(game->winner, turn)),
        .is_skipped = !ply->has_score};
}

static struct chess_sample sample_at(const struct game *game, const struct ply *ply, size_t index,
                                     const struct chess_position *position)
{
    const struct chess_targets targets = targets_at(game, ply, index);
    return (struct chess_sample){*position, targets, ply->move, (uint16_t)(targets.ply / 2 + 1)};
}

struct chess_sample first_sample_of(const struct game *game)
{
    return sample_at(game, &(struct ply){.has_score = true}, 0, &game->start.chess);
}

bool contradicts_result(const struct game *game, const struct chess_position *last)
{
    const struct chess_attack_info attack_info = chess_king_attack_info(last, last->turn);
    return game->winner < WINNER_INVALID && !chess_has_legal_move(last, attack_info) &&
           game->winner != winner_of(-(attack_info.attackers != 0), last->turn);
}

static void set_bad_ply(struct game *game, size_t ply, fault_set faults)
{
    game->faults |= faults;
    game->bad_ply = ply;
    game->bad_ply_faults = faults;
}

/* Stores each ply's own faults, and stops at the first move that cannot be played. */
static void replay(const struct chess_kernels *kernels, struct game *game, const struct ply *plies,
                   fault_set *faults, struct chess_sample *samples)
{
    struct chess_position position = game->start.chess;
    const bool is_played = game->flags & PGN_IS_PLAYED && !samples;
    for (size_t i = 0; i < game->ply_count; i++) {
        const struct chess_targets targets = targets_at(game, &plies[i], i);
        if (samples)
            samples[i] = sample_at(game, &plies[i], i, &position);
        faults[i] =
            (is_played ? plies[i].faults : kernels->step(&position, plies[i].move)) |
            (abs(targets.score) > CHESS_MAX_SCORE && !targets.is_skipped ? CHESS_SCORE_RANGE : 0) |
            (targets.ply > CHESS_LAST_PLY ? CHESS_PLY_RANGE : 0);
        if (faults[i] & CHESS_MOVE_ILLEGAL) {
            set_bad_ply(game, i, CHESS_MOVE_ILLEGAL | CHESS_BROKEN_GAME);
            return;
        }
    }
    if (!is_played && !(game->faults & CHESS_RESULT_WRONG) && contradicts_result(game, &position))
        set_bad_ply(game, game->ply_count - 1, CHESS_RESULT_WRONG);
}

static void count_game(const struct check_request *request, struct chess_counter *counter,
                       struct game *game)
{
    const struct ply *plies = plies_of(request->records.decoded, game);
    fault_set *faults = request->faults + game->first_ply;
    fault_set shared =
        game->faults | (game_is_filtered(request->filters, game) ? CHESS_LEFT_OUT : 0);
    for (size_t i = 0;
         request->target && request->target->traits.needs_every_ply && i < game->ply_count; i++)
        shared |= (faults[i] | preset_of(request, game->first_ply + i)) & request->uncounted
                      ? CHESS_LEFT_OUT
                      : 0;
    game->first_dropped = SIZE_MAX;
    for (size_t i = 0; i < game->ply_count; i++) {
        faults[i] = chess_counter_add(counter, faults[i] | shared, (game->start.chess.turn ^ i) & 1,
                                      targets_at(game, &plies[i], i));
        if (faults[i] & request->uncounted & ~(DATASET_FAULTS | CHESS_LEFT_OUT | CHESS_FILTERED))
            game->first_dropped = min_u64(game->first_dropped, i);
    }
}

static void count_games(const struct check_request *request)
{
    const struct game_table *table = request->records.decoded;
    struct chess_counter counter = chess_counter_begin(request);
    for (size_t i = 0; i < game_count(table); i++)
        count_game(request, &counter, game_at(table, i));
    chess_counter_end(&counter);
}

static void check(const struct check_request *request)
{
    struct game_table *table = request->records.decoded;
    const size_t count = request->records.count;
    struct chess_sample *samples = NULL;
    if (count > 0 && (request->will_be_decoded || chess_looks_at_boards(request) ||
                      (request->target && request->target != table->format))) {
        samples = buffer_reuse(&table->samples, count * sizeof *samples);
        table->samples.size = samples ? count * sizeof *samples : 0;
    }
    request->notices->failed |= table->samples.failed;
    memset(request->faults, 0, count * sizeof *request->faults);
    for (size_t i = 0; i < game_count(table); i++) {
        struct game *game = game_at(table, i);
        struct chess_sample *own = samples ? samples + game->first_ply : NULL;
        if (game->is_placeholder)
            game->faults |= CHESS_BROKEN_GAME;
        if (game->ply_count > 0 && !(game->faults & CHESS_UNREPLAYABLE))
            replay(chess_kernels(request->compute->simd), game, plies_of(table, game),
                   request->faults + game->first_ply, own);
        if (own && game->faults & CHESS_UNREPLAYABLE)
            memset(own, 0, game->ply_count * sizeof *own);
    }
    chess_filter_and_check(request, count_games);
}

/* The board is empty if the moves before the ply cannot be played. */
static struct chess_sample replay_to(const struct game_table *table, size_t index)
{
    const struct game *game = game_of_ply(table, index);
    const struct ply *plies = plies_of(table, game);
    const size_t ply = index - game->first_ply;
    struct chess_position position = game->start.chess;
    bool is_known =
        ply == 0 || !(chess_layout_faults(&position) || game->faults & CHESS_UNPLAYABLE_START);
    for (size_t i = 0; is_known && i < ply; i++)
        is_known = !(chess_step(&position, plies[i].move) & CHESS_MOVE_ILLEGAL);
    return sample_at(game, &plies[ply], ply, is_known ? &position : &(struct chess_position){0});
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples)
{
    (void)compute;
    const struct game_table *table = records->decoded;
    if (table->samples.size > 0)
        memcpy(samples, BUFFER_ITEMS(&table->samples, struct chess_sample) + first,
               count * sizeof(struct chess_sample));
    for (size_t i = 0; table->samples.size == 0 && i < count; i++)
        ((struct chess_sample *)samples)[i] = replay_to(table, first + i);
}

static void describe_wrong_result(const struct game *game, struct chess_sample last,
                                  struct buffer *out)
{
    static const char *const results[] = {"a draw", "a win for White", "a win for Black"};
    chess_play(&last.position, last.move);
    chess_describe_position(&last.position, CHESS_NO_LEGAL_MOVE, out);
    buffer_printf(out, " after %s, and the result is %s", chess_move_word(last.move).text,
                  results[game->winner]);
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    const struct parse_error *error = game_error_of(table, game, fault);
    const struct chess_sample sample = replay_to(table, index);
    if (error)
        buffer_print(out, error->message);
    else if (fault == CHESS_RESULT_WRONG)
        describe_wrong_result(game, sample, out);
    else if (format->traits.is_text || !describe_marlin(game->bytes, fault, out))
        chess_describe_sample(&sample, fault, out);
    if (fault & game->faults & ~chess_game_faults.harmless)
        describe_cost(game, out);
}

static json_t *show(const struct format *format, const struct records *records, size_t index)
{
    const struct game_table *table = records->decoded;
    const struct chess_sample sample = replay_to(table, index);
    json_t *values = chess_show_sample(format, &sample);
    show_game(table, game_of_ply(table, index), format->fields & CHESS_FIELD_REASON, &values);
    return values;
}

static void copy(const struct records *records, size_t index, struct buffer *out)
{
    const struct game_table *table = records->decoded;
    const struct game *game = game_of_ply(table, index);
    if (index - game->first_ply == game->first_dropped)
        append_stored_game(table->format, game, out);
}

const struct record_ops chess_game_record_ops = {
    .check = check,
    .describe = describe,
    .show = show,
    .locate = locate_ply,
    .inherited_faults = inherited_ply_faults,
    .copy = copy,
    .decode = decode,
};
