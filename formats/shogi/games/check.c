/* Replays games, and decides which of their plies an output gets. */
#include "formats/shogi/shogi.h"
#include <inttypes.h>
#include <stdlib.h>

#include "formats/shogi/games/games.h"
#include "kernels/shogi/recent_boards.h"
#include "kernels/shogi/replay.h"
#include "kernels/shogi/stats.h"

#define MOVE_FAULTS (SHOGI_MOVE_MISSING | SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL)

enum {
    DRAWING_OCCURRENCES = 4,
    /* Building a position's bitboards pays from this many moves on. */
    FEWEST_PREFILTERED_MOVES = 4,
};

struct checker {
    const struct check_request *request;
    struct game_table *table;
    const struct game_filters *filters;
    const struct game_format *target; /* NULL unless it holds games. */
    bool needs_targets;               /* The output needs a score and a result for each ply. */
    struct shogi_sample *samples;     /* NULL unless they are kept. */
    const shogi_label_table *labels;
};

static void set_bad_ply(struct game *game, size_t ply, fault_set faults)
{
    game->faults |= faults;
    game->bad_ply = ply;
    game->bad_ply_faults = faults;
}

/* Stores each ply's own faults, and stops at the first move that cannot be played. A ply that
 * --drop-repeats leaves out gets SHOGI_FILTERED. */
static void replay(const struct checker *checker, struct game *game, fault_set *faults)
{
    struct shogi_replay *replay = checker->table->replay;
    const struct ply *plies = plies_of(checker->table, game);
    const bool is_single = game->ply_count == 1;
    if (is_single && plies->candidate_count < FEWEST_PREFILTERED_MOVES) {
        replay->position = game->start.shogi;
        replay->is_prefiltered = false;
    } else {
        /* Without candidates, AVX-512 would spend 64 lanes on one move, so AVX2 is used. */
        const enum simd_level simd = checker->request->compute->simd;
        shogi_replay_start(replay, &game->start.shogi,
                           plies->candidates || simd < SIMD_AVX2 ? simd : SIMD_AVX2);
    }
    struct shogi_recent_boards recent;
    recent.count = 0;
    if (checker->filters->drops_repeats)
        shogi_recent_boards_add(&recent, &replay->position);
    for (size_t i = 0; i < game->ply_count; i++) {
        if (checker->samples)
            checker->samples[game->first_ply + i].position = replay->position;
        faults[i] =
            game->is_bare ? 0 : shogi_replay_check(replay, plies[i].move, candidates_of(&plies[i]));
        /* In a game of one position, a bad move spoils nothing else. */
        if (is_single)
            return;
        if (faults[i] & MOVE_FAULTS) {
            set_bad_ply(game, i,
                        SHOGI_BROKEN_GAME |
                            (faults[i] & SHOGI_MOVE_RANGE ? SHOGI_MOVE_RANGE : SHOGI_MOVE_ILLEGAL));
            faults[i] &= ~(fault_set)MOVE_FAULTS;
            return;
        }
        if (shogi_replay_count_repetition(replay) >= DRAWING_OCCURRENCES && !game->bad_ply_faults)
            set_bad_ply(game, i, SHOGI_REPETITION);
        shogi_replay_play(replay, plies[i].move);
        if (checker->filters->drops_repeats && shogi_recent_boards_add(&recent, &replay->position))
            faults[i] |= SHOGI_FILTERED;
    }
}

/* Returns why the output leaves out a good ply, or SHOGI_KEPT. */
static ALWAYS_INLINE enum shogi_omission omission_of(const struct checker *checker,
                                                     const struct ply *ply,
                                                     const struct shogi_targets *targets)
{
    const bool is_by_position =
        checker->request->target && (!checker->target || checker->target->holds_positions);
    if (position_is_filtered(checker->filters, targets))
        return SHOGI_BY_OPTION;
    if (checker->needs_targets && !(targets->known & SHOGI_KNOWS_RESULT))
        return SHOGI_FOR_NO_RESULT;
    if (checker->needs_targets && !ply->has_score && ply->score == SHOGI_SCORE_NONE)
        return shogi_marks_no_score(checker->request->target) ? SHOGI_KEPT : SHOGI_FOR_NO_SCORE;
    if (checker->filters->keeps_all_plies)
        return SHOGI_KEPT;
    return checker->needs_targets && !ply->has_score ? SHOGI_FOR_NO_SCORE
           : is_by_position && ply->is_no_sample     ? SHOGI_FOR_NO_CANDIDATES
                                                     : SHOGI_KEPT;
}

/* Adds the faults of the targets and of the game to each ply, and applies the filters. */
static void filter_plies(const struct checker *checker, struct game *game, fault_set *faults,
                         const int8_t *results)
{
    const struct check_request *request = checker->request;
    struct shogi_stats *stats = request->stats;
    const struct ply *plies = plies_of(checker->table, game);
    const bool is_filtered = game_is_filtered(checker->filters, game);
    for (size_t i = 0; i < game->ply_count; i++) {
        const struct shogi_targets targets = targets_at(game, plies, i, results);
        const bool is_extreme =
            targets.score <= -SHOGI_MATE_SCORE || targets.score >= SHOGI_MATE_SCORE;
        if (is_extreme && !plies[i].is_no_sample && !(game->faults & SHOGI_UNREPLAYABLE))
            faults[i] |= shogi_score_faults(targets.score, targets.result);
        const bool is_repeat = faults[i] & SHOGI_FILTERED;
        faults[i] &= ~(fault_set)SHOGI_FILTERED;
        faults[i] |= game->faults | preset_of(request, game->first_ply + i);
        const enum shogi_omission omission =
            is_filtered || is_repeat ? SHOGI_BY_OPTION : omission_of(checker, &plies[i], &targets);
        if (faults[i] & request->uncounted) {
            if (faults[i] & request->uncounted & ~DATASET_FAULTS)
                game->first_dropped = min_u64(game->first_dropped, i);
        } else if (omission != SHOGI_KEPT) {
            faults[i] |= SHOGI_FILTERED;
            stats->omitted[omission]++;
        }
    }
}

/* Leaves out the whole game if it has lost a ply, for an output that cannot skip plies. */
static void keep_whole(const struct checker *checker, const struct game *game, fault_set *faults)
{
    const fault_set dropped = checker->request->uncounted;
    bool has_hole = false;
    for (size_t i = 0; i < game->ply_count; i++)
        has_hole |= (faults[i] & dropped) != 0;
    for (size_t i = 0; has_hole && i < game->ply_count; i++) {
        ((struct shogi_stats *)checker->request->stats)->omitted[SHOGI_WITH_ITS_GAME] +=
            !(faults[i] & dropped);
        faults[i] |= faults[i] & dropped ? 0 : SHOGI_FILTERED;
    }
}

static void count_plies(const struct checker *checker, const struct game *game,
                        const fault_set *faults, const int8_t *results)
{
    struct shogi_stats *stats = checker->request->stats;
    struct outcome_sums sums = stats->outcomes.sums;
    const bool is_whole_game = !game_format_of(checker->table->format)->holds_positions;
    const struct ply *plies = plies_of(checker->table, game);
    for (size_t i = 0; i < game->ply_count; i++) {
        const struct shogi_targets targets = targets_at(game, plies, i, results);
        if (checker->samples)
            checker->samples[game->first_ply + i].targets = targets;
        if (faults[i] & checker->request->uncounted)
            continue;
        shogi_count_sample(stats, &sums, checker->labels, (game->start.shogi.turn ^ i) & 1,
                           &targets);
        stats->candidates += plies[i].candidate_count;
        if (plies[i].candidates &&
            policy_is_measured((uint64_t)plies[i].candidate_count << 16 | plies[i].move))
            shogi_measure_policy(&stats->policies, candidates_of(&plies[i]));
        stats->no_samples += plies[i].is_no_sample;
        stats->in_games += is_whole_game;
    }
    stats->late_starts += is_whole_game && game->start_ply > 1;
    stats->outcomes.sums = sums;
}

static void check_game(const struct checker *checker, struct game *game, size_t number)
{
    fault_set *faults = checker->request->faults + game->first_ply;
    const int turn = game->start.shogi.turn & 1;
    const int8_t results[] = {result_for(game->winner, turn), result_for(game->winner, 1 - turn)};
    game->first_dropped = SIZE_MAX;
    if (game->faults & SHOGI_GAME_EMPTY && !game->is_placeholder)
        add_notice(checker->request->notices, SCOPE_STRAY, RULE_GAME_EMPTY, NULL,
                   "game %" PRIu64 ", at byte %" PRIu64 ", has no moves",
                   checker->table->first_game + number, game->offset);
    if (game->ply_count > 0 && !game->is_placeholder && !(game->faults & SHOGI_UNREPLAYABLE))
        replay(checker, game, faults);
    /* A placeholder needs a position, as it is written if its fault is no error. */
    if (game->is_placeholder && checker->samples && !(game->faults & SHOGI_UNREPLAYABLE))
        checker->samples[game->first_ply].position = game->start.shogi;
    filter_plies(checker, game, faults, results);
    if (checker->target && !checker->target->can_skip_plies && !checker->target->holds_positions)
        keep_whole(checker, game, faults);
    count_plies(checker, game, faults, results);
}

void check_games(const struct check_request *request)
{
    struct game_table *table = request->records.decoded;
    const struct format *target = request->target;
    struct checker checker = {.request = request,
                              .table = table,
                              .filters = request->filters,
                              .target = game_format_of(target),
                              .needs_targets = target && target != table->format &&
                                               (target->write->needed_fields & SHOGI_FIELD_TARGETS),
                              .labels = shogi_label_tables()};
    if (!table->replay)
        table->replay = calloc(1, sizeof(struct shogi_replay));
    if (request->will_be_decoded ||
        (target && (!checker.target || checker.target->holds_positions))) {
        checker.samples = buffer_reuse(&table->samples, ply_count(table) * sizeof *checker.samples);
        for (size_t i = 0; checker.samples && i < ply_count(table); i++)
            checker.samples[i].position.turn = SHOGI_BLACK;
    }
    request->notices->failed |= !table->replay || table->samples.failed;
    memset(request->faults, 0, request->records.count * sizeof *request->faults);
    for (size_t i = 0; !request->notices->failed && i < game_count(table); i++)
        check_game(&checker, game_at(table, i), i);
}
