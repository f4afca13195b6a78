#include "src/baseline/drift.h"

#include <math.h>
#include <stdio.h>

#include "src/baseline/comparison.h"

static void compare_family(const struct comparison *comparison, const char *name,
                           struct json_pair stats)
{
    const struct number_pair records = numbers_at(stats, "records");
    char what[64];
    snprintf(what, sizeof what, "records of %.40s", name);
    if (!both_have(comparison, records.now > 0, records.before > 0, what))
        return;
    if (json_object_get(stats.now, "tensors"))
        compare_arrays(comparison, stats);
    else
        compare_games(comparison, stats);
    compare_searches(comparison, stats);
}

static bool can_compare_duplicates(const struct comparison *comparison)
{
    const struct json_pair dedupe = pair_get(options_of(comparison), "dedupe");
    if (!option_differs(comparison, "dedupe"))
        return dedupe.now;
    if (dedupe.now && dedupe.before)
        not_compared(comparison, MEASURE_DUPLICATES,
                     "the duplicate rate, as the two runs differ in what --dedupe compares");
    else
        not_compared(comparison, MEASURE_DUPLICATES, "the duplicate rate, as only %s has --dedupe",
                     run_name(dedupe.now));
    return false;
}

/* A larger sample has a higher rate of duplicates. The expected rate assumes that each further
 * sample of the baseline's size gives a record the same chance of a duplicate, which is an upper
 * bound. A fall in the rate is harmless, and is not reported. */
static void compare_duplicates(const struct comparison *comparison)
{
    const struct json_pair rule = pair_get(pair_get(comparison->reports, "rules"), "duplicate");
    const struct number_pair records = numbers_at(comparison->reports, "records");
    const struct number_pair rates = divide_each(sum_of(rule, "errors", "warnings"), records);
    const double growth = fmax(records.now / records.before, 1);
    const double unseen = 3 / records.before; /* A sample can easily miss a rate this low. */
    const double expected =
        1 - pow(1 - fmin(rates.before, 1), growth) * pow(1 - fmin(unseen, 1), growth - 1);
    const bool is_of_arrays = json_object_get(pair_get(comparison->reports, "stats").now, "arrays");
    if (exceeds(comparison, MEASURE_DUPLICATES, rates.now - expected) &&
        shares_differ((struct number_pair){.now = rates.now, .before = expected},
                      divide_by(records, is_of_arrays ? 1 : RECORDS_PER_GAME / 4), 1))
        drifted(comparison, MEASURE_DUPLICATES,
                "%.3g%% of the records repeat an earlier one, and %.3g%% in the baseline",
                100 * rates.now, 100 * rates.before);
}

void drift_measure(struct drift *drift, const json_t *report, const json_t *baseline,
                   const struct thresholds *thresholds)
{
    const struct comparison comparison = {
        .reports = {.now = report, .before = baseline}, .thresholds = thresholds, .drift = drift};
    const struct json_pair stats = pair_get(comparison.reports, "stats");
    const char *name;
    json_t *family;
    json_object_foreach ((json_t *)stats.now, name, family)
        compare_family(&comparison, name, pair_get(stats, name));
    json_object_foreach ((json_t *)stats.before, name, family) {
        if (!json_object_get(stats.now, name))
            compare_family(&comparison, name, pair_get(stats, name));
    }
    if (can_compare_duplicates(&comparison))
        compare_duplicates(&comparison);

    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct buffer *message = &drift->messages[measure];
        const bool counts_cases = measure == MEASURE_SCHEMA || measure == MEASURE_CLASSES;
        if (counts_cases && !exceeds(&comparison, measure, (double)drift->cases[measure]))
            buffer_free(message);
        if (message->size > 0 && drift->cases[measure] > MAX_DESCRIBED_CASES)
            buffer_printf(message, "; and %zu more", drift->cases[measure] - MAX_DESCRIBED_CASES);
        drift->notes.failed |= message->failed;
    }
}

void drift_free(struct drift *drift)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        buffer_free(&drift->messages[measure]);
    strings_free(&drift->notes);
}
