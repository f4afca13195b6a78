/* Compares what a search leaves in self-play data: its samples, its policies and its games'
 * lengths. */
#include <math.h>

#include "src/baseline/comparison.h"

/* The policies of one game differ enough to count as so many observations. */
#define POLICIES_PER_GAME 10.0

static bool has_changed(const struct comparison *comparison, enum measure measure,
                        struct number_pair means, double deviation, struct number_pair sizes)
{
    const double gap = fabs(means.now - means.before);
    return gap > 0 && exceeds(comparison, measure, gap / larger_of(means)) &&
           gap > chance_gap(deviation * deviation, 0, sizes, 1);
}

static void compare_moments(const struct comparison *comparison, enum measure measure,
                            struct json_pair policy, struct number_pair sizes, const char *unit)
{
    const struct json_pair moments = pair_get(policy, measure_name(measure));
    const struct number_pair means = numbers_at(moments, "mean");
    if (has_changed(comparison, measure, means, larger_of(numbers_at(moments, "std")), sizes))
        drifted(comparison, measure, "a policy has %.3g %s on average, and %.3g in the baseline",
                means.now, unit, means.before);
}

static void compare_samples(const struct comparison *comparison, struct json_pair stats,
                            struct number_pair games)
{
    const struct json_pair samples = pair_get(stats, "samples");
    const struct number_pair shares =
        divide_each(numbers_of(samples), numbers_at(stats, "records"));
    if (samples.now && samples.before &&
        exceeds(comparison, MEASURE_SAMPLES, fabs(shares.now - shares.before)) &&
        shares_differ(shares, divide_by(games, 1 / POLICIES_PER_GAME), 1))
        drifted(comparison, MEASURE_SAMPLES,
                "%.3g%% of the records are training samples, and %.3g%% in the baseline",
                100 * shares.now, 100 * shares.before);
}

/* The report's count of games serves only if all records are of one family, and each is in a game.
 */
static double game_length(const json_t *stats, const json_t *report)
{
    const double games = json_number_value(json_object_get(report, "games"));
    if (json_object_get(stats, "game_length"))
        return json_number_value(json_object_get(stats, "game_length"));
    return games > 0 && json_object_size(json_object_get(report, "stats")) == 1
               ? json_number_value(json_object_get(report, "records")) / games
               : 0;
}

static void compare_lengths(const struct comparison *comparison, struct json_pair stats)
{
    const double usual_spread =
        0.7; /* Lengths deviate from their mean by up to this share of it. */
    const struct number_pair lengths = {game_length(stats.now, comparison->reports.now),
                                        game_length(stats.before, comparison->reports.before)};
    if (smaller_of(lengths) > 0 &&
        has_changed(comparison, MEASURE_LENGTH, lengths, usual_spread * larger_of(lengths),
                    divide_each(numbers_at(stats, "records"), lengths)))
        drifted(comparison, MEASURE_LENGTH,
                "a game has %.4g records on average, and %.4g in the baseline", lengths.now,
                lengths.before);
}

void compare_searches(const struct comparison *comparison, struct json_pair stats)
{
    const struct json_pair policy = pair_get(stats, "policy");
    const struct number_pair games = divide_by(numbers_at(stats, "records"), RECORDS_PER_GAME);
    const struct number_pair measured = numbers_at(policy, "measured");
    const struct number_pair sizes = {fmin(measured.now, POLICIES_PER_GAME * games.now),
                                      fmin(measured.before, POLICIES_PER_GAME * games.before)};
    compare_samples(comparison, stats, games);
    compare_lengths(comparison, stats);
    if (policy.now && policy.before) {
        compare_moments(comparison, MEASURE_CANDIDATES, policy, sizes, "candidates");
        compare_moments(comparison, MEASURE_ENTROPY, policy, sizes, "nats of entropy");
    } else if (policy.before && games.now >= 1) {
        if (exceeds(comparison, MEASURE_CANDIDATES, 1))
            drifted(
                comparison, MEASURE_CANDIDATES,
                "no record has a policy of probabilities or visits, as those of the baseline do");
    } else if (policy.now) {
        not_compared(comparison, MEASURE_ENTROPY,
                     "the policies, of which the baseline has no statistics");
    }
}
