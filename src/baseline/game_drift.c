#include "src/baseline/comparison.h"

#include <math.h>

#include "kernels/shogi/position.h"

/* Moves and scores change within a game, so one game counts as this many observations of them. */
#define MOVES_PER_GAME 15.0
#define SCORES_PER_GAME 2.0
#define CORRELATIONS_PER_GAME 3.0

static struct number_pair times(struct number_pair sizes, double factor)
{
    return divide_by(sizes, 1 / factor);
}

/* Estimates how many games the records come from. The report's own count of games is used only if
 * it shows that games are longer than RECORDS_PER_GAME. */
static double games_among(double records, const json_t *report)
{
    const double games = json_number_value(json_object_get(report, "games"));
    const double all = json_number_value(json_object_get(report, "records"));
    const double longest =
        4 * RECORDS_PER_GAME; /* Longer averages mean that only some inputs count games. */
    return records /
           (games > 0 ? fmin(fmax(all / games, RECORDS_PER_GAME), longest) : RECORDS_PER_GAME);
}

static struct number_pair games_of(const struct comparison *comparison, struct number_pair records)
{
    return (struct number_pair){.now = games_among(records.now, comparison->reports.now),
                                .before = games_among(records.before, comparison->reports.before)};
}

static void compare_outcomes(const struct comparison *comparison, struct json_pair counts,
                             const char *kind, const char *unit, struct number_pair records)
{
    struct distribution outcomes = {.measure = MEASURE_RESULTS,
                                    .kind = kind,
                                    .unit = unit,
                                    .sizes = games_of(comparison, records)};
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)counts.now, name, count)
        distribution_add(&outcomes,
                         (struct category){.name = name, .counts = numbers_at(counts, name)});
    compare_shares(comparison, &outcomes);
}

static struct number_pair sum_of_bins(struct json_pair counts, size_t first, size_t end)
{
    struct number_pair sum = {0};
    for (size_t i = first; i < end; i++) {
        sum.now += numbers_of(pair_at(counts, i)).now;
        sum.before += numbers_of(pair_at(counts, i)).before;
    }
    return sum;
}

static void compare_moves(const struct comparison *comparison, struct json_pair label,
                          struct number_pair games)
{
    struct distribution moves = {.measure = MEASURE_LABELS,
                                 .kind = "move label",
                                 .unit = "records",
                                 .sizes = times(games, MOVES_PER_GAME),
                                 .rare_sizes = games};
    const struct json_pair counts = pair_get(label, "counts");
    /* The 2,187 labels are too sparse to show much, so compare their 27 planes too. */
    struct distribution planes = moves;
    planes.kind = "the move labels' plane";
    for (size_t first = 0; first < json_array_size(counts.now); first += SHOGI_SQUARES)
        distribution_add(&planes, (struct category){
                                      .number = first / SHOGI_SQUARES,
                                      .counts = sum_of_bins(counts, first, first + SHOGI_SQUARES)});
    compare_shares(comparison, &planes);
    distribution_add_counts(&moves, counts);
    distribution_add(&moves,
                     (struct category){.name = "none", .counts = numbers_at(label, "none")});
    compare_shares(comparison, &moves);
}

/* Finds the interval whose share differs most (Kuiper's statistic), which sees a change of scale
 * as well as a shift. */
static void compare_histograms(const struct comparison *comparison, struct json_pair histogram)
{
    const double distinct_intervals = 10;
    const struct json_pair counts = pair_get(histogram, "counts");
    const size_t bins = json_array_size(counts.now);
    const struct number_pair totals = sum_of_bins(counts, 0, bins);
    struct {
        double lead;
        size_t end;
    } at = {0}, highest = {0}, lowest = {0};
    while (at.end < bins) {
        const struct number_pair shares =
            divide_each(numbers_of(pair_at(counts, at.end++)), totals);
        at.lead += shares.now - shares.before;
        highest = at.lead > highest.lead ? at : highest;
        lowest = at.lead < lowest.lead ? at : lowest;
    }
    const size_t first = min_u64(highest.end, lowest.end);
    const size_t end = max_u64(highest.end, lowest.end);
    const struct number_pair shares = divide_each(sum_of_bins(counts, first, end), totals);
    const double start = numbers_at(histogram, "start").now;
    const double width = numbers_at(histogram, "width").now;
    if (exceeds(comparison, MEASURE_SCORES, highest.lead - lowest.lead) &&
        shares_differ(shares, times(games_of(comparison, totals), SCORES_PER_GAME),
                      distinct_intervals))
        drifted(comparison, MEASURE_SCORES,
                "%.3g%% of them lie from %.0f to %.0f, and %.3g%% in the baseline",
                100 * shares.now, start + width * (double)first, start + width * (double)end - 1,
                100 * shares.before);
}

/* Finds changes of unit that the histogram's bins are too wide to show, such as pawns in place of
 * centipawns. */
static void compare_deviations(const struct comparison *comparison, struct json_pair score,
                               struct number_pair games)
{
    const double unit_change_factor = 32; /* Less than the usual factors, 100 and 255. */
    const double min_games = 10;
    const struct number_pair deviations = numbers_at(score, "std");
    if (smaller_of(games) >= min_games && exceeds(comparison, MEASURE_SCORES, 1) &&
        larger_of(deviations) > unit_change_factor * smaller_of(deviations))
        drifted(comparison, MEASURE_SCORES,
                "their standard deviation is %.4g, and %.4g in the baseline", deviations.now,
                deviations.before);
}

static void compare_correlations(const struct comparison *comparison, struct json_pair score,
                                 struct number_pair decisive)
{
    const double below_one = 0.99;
    const struct json_pair given = pair_get(score, "correlation");
    if (!given.before) {
        not_compared(
            comparison, MEASURE_CORRELATION,
            "the correlation of scores with results, because the baseline is too old to hold it");
        return;
    }
    const struct number_pair values = numbers_of(given);
    const struct number_pair sizes = times(games_of(comparison, decisive), CORRELATIONS_PER_GAME);
    /* After Fisher's transformation, a correlation has the variance 1 for each observation. */
    const double gap = fabs(atanh(below_one * values.now) - atanh(below_one * values.before));
    if (smaller_of(decisive) > 0 &&
        exceeds(comparison, MEASURE_CORRELATION, fabs(values.now - values.before)) &&
        gap > chance_gap(1, 0, sizes, 1))
        drifted(comparison, MEASURE_CORRELATION,
                "the correlation is %.2f, and %.2f in the baseline%s", values.now, values.before,
                values.now * values.before < 0
                    ? ", so the scores or the results may have been flipped"
                    : "");
}

static void find_new_kinds(const struct comparison *comparison, struct json_pair stats,
                           const char *key)
{
    const struct json_pair counts = pair_get(stats, key);
    const char *usual = json_object_iter_key(json_object_iter((json_t *)counts.before));
    const char *kind;
    json_t *count;
    json_object_foreach ((json_t *)counts.now, kind, count) {
        if (usual && !json_object_get(counts.before, kind))
            drifted(comparison, MEASURE_SCHEMA, "this run has %s %s, and the baseline has %.20s",
                    key, kind, usual);
    }
}

void compare_games(const struct comparison *comparison, struct json_pair stats)
{
    const struct number_pair records = numbers_at(stats, "records");
    const struct number_pair games = games_of(comparison, records);
    const struct number_pair moves = numbers_at(stats, "moves");
    const struct json_pair result = pair_get(stats, "result");
    const struct number_pair decisive = sum_of(result, "win", "loss");
    const struct json_pair winner = pair_get(stats, "winner");
    const struct json_pair score = pair_get(stats, "score");

    note_small_sample(comparison, games);
    both_have(comparison, moves.now > 0, moves.before > 0, "moves");
    find_new_kinds(comparison, stats, "version");
    find_new_kinds(comparison, stats, "input_format");
    compare_outcomes(comparison, result, "the mover's result", "records", records);
    if (winner.before)
        compare_outcomes(comparison, winner, "the winner", "decided records", decisive);
    else
        not_compared(comparison, MEASURE_RESULTS,
                     "which colour wins, because the baseline is too old to hold that");
    compare_moves(comparison, pair_get(stats, "label"), games);
    if (!both_have(comparison, json_is_object(score.now), json_is_object(score.before), "scores"))
        return;
    compare_histograms(comparison, pair_get(score, "histogram"));
    compare_deviations(comparison, score, games);
    compare_correlations(comparison, score, decisive);
}
