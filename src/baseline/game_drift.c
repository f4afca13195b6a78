#include "src/baseline/game_drift.h"

#include <math.h>

#include "kernels/shogi/position.h"
#include "src/baseline/shares.h"

/* Moves and scores change within a game, so each game is worth several draws of them. */
#define MOVES_DRAWN_FROM_A_GAME 15.0
#define SCORES_DRAWN_FROM_A_GAME 2.0
#define CORRELATIONS_DRAWN_FROM_A_GAME 3.0

static struct both times(struct both sizes, double factor)
{
    return both_divided(sizes, 1 / factor);
}

/* A count of games is believed where it shows them to be longer than usual. */
static double games_among(double records, const json_t *report)
{
    const double games = json_number_value(json_object_get(report, "games"));
    const double all = json_number_value(json_object_get(report, "records"));
    const double longest = 4 * RECORDS_OF_A_GAME; /* Beyond it, only some inputs count games. */
    return records /
           (games > 0 ? fmin(fmax(all / games, RECORDS_OF_A_GAME), longest) : RECORDS_OF_A_GAME);
}

static struct both games_of(const struct comparison *comparison, struct both records)
{
    return (struct both){games_among(records.now, comparison->reports.now),
                         games_among(records.before, comparison->reports.before)};
}

static struct both sum_of(struct twins counts, const char *one, const char *other)
{
    const struct both first = numbers_at(counts, one);
    const struct both second = numbers_at(counts, other);
    return (struct both){first.now + second.now, first.before + second.before};
}

static void compare_outcomes(const struct comparison *comparison, struct twins counts,
                             const char *kind, const char *unit, struct both records)
{
    struct distribution outcomes = {MEASURE_RESULTS, kind, unit,
                                    .sizes = games_of(comparison, records)};
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)counts.now, name, count)
        distribution_add(&outcomes, (struct category){name, 0, numbers_at(counts, name)});
    compare_shares(comparison, &outcomes);
}

static struct both sum_of_bins(struct twins counts, size_t first, size_t end)
{
    struct both sum = {0};
    for (size_t i = first; i < end; i++) {
        sum.now += numbers_of(twins_at(counts, i)).now;
        sum.before += numbers_of(twins_at(counts, i)).before;
    }
    return sum;
}

static void compare_moves(const struct comparison *comparison, struct twins label,
                          struct both games)
{
    struct distribution moves = {MEASURE_LABELS, "move label", "records",
                                 .sizes = times(games, MOVES_DRAWN_FROM_A_GAME),
                                 .rare_sizes = games};
    const struct twins counts = twins_get(label, "counts");
    /* Among 2,187 labels chance hides much that their 27 planes show. */
    struct distribution planes = moves;
    planes.kind = "the move labels' plane";
    for (size_t first = 0; first < json_array_size(counts.now); first += SHOGI_SQUARES)
        distribution_add(&planes,
                         (struct category){NULL, first / SHOGI_SQUARES,
                                           sum_of_bins(counts, first, first + SHOGI_SQUARES)});
    compare_shares(comparison, &planes);
    distribution_add_counts(&moves, counts);
    distribution_add(&moves, (struct category){"none", 0, numbers_at(label, "none")});
    compare_shares(comparison, &moves);
}

/* Finds the interval whose share differs most (Kuiper's statistic), which sees a change of scale
 * as well as a shift. */
static void compare_histograms(const struct comparison *comparison, struct twins histogram)
{
    const double distinct_intervals = 10;
    const struct twins counts = twins_get(histogram, "counts");
    const size_t bins = json_array_size(counts.now);
    const struct both totals = sum_of_bins(counts, 0, bins);
    struct {
        double lead;
        size_t end;
    } at = {0}, highest = {0}, lowest = {0};
    while (at.end < bins) {
        const struct both shares = both_over(numbers_of(twins_at(counts, at.end++)), totals);
        at.lead += shares.now - shares.before;
        highest = at.lead > highest.lead ? at : highest;
        lowest = at.lead < lowest.lead ? at : lowest;
    }
    const size_t first = min_u64(highest.end, lowest.end);
    const size_t end = max_u64(highest.end, lowest.end);
    const struct both shares = both_over(sum_of_bins(counts, first, end), totals);
    const double start = numbers_at(histogram, "start").now;
    const double width = numbers_at(histogram, "width").now;
    if (exceeds(comparison, MEASURE_SCORES, highest.lead - lowest.lead) &&
        shares_differ(shares, times(games_of(comparison, totals), SCORES_DRAWN_FROM_A_GAME),
                      distinct_intervals))
        drifted(comparison, MEASURE_SCORES,
                "%.3g%% of them lie from %.0f to %.0f, and %.3g%% in the baseline",
                100 * shares.now, start + width * (double)first, start + width * (double)end - 1,
                100 * shares.before);
}

/* For what the histogram's bins are too wide to show, such as pawns in place of centipawns. */
static void compare_spreads(const struct comparison *comparison, struct twins score,
                            struct both games)
{
    const double other_unit = 32;
    const double fewest_games = 10;
    const struct both deviations = numbers_at(score, "std");
    if (least_of(games) >= fewest_games && exceeds(comparison, MEASURE_SCORES, 1) &&
        most_of(deviations) > other_unit * least_of(deviations))
        drifted(comparison, MEASURE_SCORES,
                "their standard deviation is %.4g, and %.4g in the baseline", deviations.now,
                deviations.before);
}

static void compare_correlations(const struct comparison *comparison, struct twins score,
                                 struct both decisive)
{
    const double below_one = 0.99;
    const struct twins given = twins_get(score, "correlation");
    if (!given.before) {
        not_compared(comparison, MEASURE_CORRELATION,
                     "the correlation of scores with results, which it is too old to hold");
        return;
    }
    const struct both values = numbers_of(given);
    const struct both sizes = times(games_of(comparison, decisive), CORRELATIONS_DRAWN_FROM_A_GAME);
    /* Fisher's transformation gives a correlation the variance 1 for each draw. */
    const double gap = fabs(atanh(below_one * values.now) - atanh(below_one * values.before));
    if (least_of(decisive) > 0 &&
        exceeds(comparison, MEASURE_CORRELATION, fabs(values.now - values.before)) &&
        gap > chance_gap(1, 0, sizes, 1))
        drifted(comparison, MEASURE_CORRELATION,
                "that of scores with results is %.2f, and %.2f in the baseline%s", values.now,
                values.before,
                values.now * values.before < 0 ? ", so one of them may have been flipped" : "");
}

static void find_new_kinds(const struct comparison *comparison, struct twins stats, const char *key)
{
    const struct twins counts = twins_get(stats, key);
    const char *usual = json_object_iter_key(json_object_iter((json_t *)counts.before));
    const char *kind;
    json_t *count;
    json_object_foreach ((json_t *)counts.now, kind, count) {
        if (usual && !json_object_get(counts.before, kind))
            drifted(comparison, MEASURE_SCHEMA, "there is %s %s, where the baseline has %.20s", key,
                    kind, usual);
    }
}

void compare_games(const struct comparison *comparison, struct twins stats)
{
    const struct both records = numbers_at(stats, "records");
    const struct both games = games_of(comparison, records);
    const struct both moves = numbers_at(stats, "moves");
    const struct twins result = twins_get(stats, "result");
    const struct both decisive = sum_of(result, "win", "loss");
    const struct twins winner = twins_get(stats, "winner");
    const struct twins score = twins_get(stats, "score");

    mind_sizes(comparison, games);
    both_have(comparison, moves.now > 0, moves.before > 0, "moves");
    find_new_kinds(comparison, stats, "version");
    find_new_kinds(comparison, stats, "input_format");
    compare_outcomes(comparison, result, "the mover's result", "records", records);
    if (winner.before)
        compare_outcomes(comparison, winner, "the winner", "decided records", decisive);
    else
        not_compared(comparison, MEASURE_RESULTS, "which colour wins, which it is too old to hold");
    compare_moves(comparison, twins_get(stats, "label"), games);
    if (!both_have(comparison, json_is_object(score.now), json_is_object(score.before), "scores"))
        return;
    compare_histograms(comparison, twins_get(score, "histogram"));
    compare_spreads(comparison, score, games);
    compare_correlations(comparison, score, decisive);
}
