#include "src/baseline/drift.h"

#include <math.h>
#include <stdio.h>

#include "src/baseline/array_drift.h"
#include "src/baseline/game_drift.h"

static void compare_family(const struct comparison *comparison, const char *name,
                           struct twins stats)
{
    const struct both records = numbers_at(stats, "records");
    char what[64];
    snprintf(what, sizeof what, "records of %.40s", name);
    if (!both_have(comparison, records.now > 0, records.before > 0, what))
        return;
    if (json_object_get(stats.now, "tensors"))
        compare_arrays(comparison, stats);
    else
        compare_games(comparison, stats);
}

static bool knows_duplicates(const struct comparison *comparison)
{
    const struct twins dedupe = twins_get(options_of(comparison), "dedupe");
    if (!option_differs(comparison, "dedupe"))
        return dedupe.now;
    if (dedupe.now && dedupe.before)
        not_compared(comparison, MEASURE_DUPLICATES,
                     "the duplicate rate, as the two runs differ in what --dedupe compares");
    else
        not_compared(comparison, MEASURE_DUPLICATES, "the duplicate rate, as only %s has --dedupe",
                     side_name(dedupe.now));
    return false;
}

/* The rate grows with a sample's size, at most as if each stretch of the baseline's size gave a
 * record the same chance of a twin. Fewer duplicates are no harm. */
static void compare_duplicates(const struct comparison *comparison)
{
    const struct twins rule = twins_get(twins_get(comparison->reports, "rules"), "duplicate");
    const struct both errors = numbers_at(rule, "errors");
    const struct both warnings = numbers_at(rule, "warnings");
    const struct both records = numbers_at(comparison->reports, "records");
    const struct both rates = both_over(
        (struct both){errors.now + warnings.now, errors.before + warnings.before}, records);
    const double growth = fmax(records.now / records.before, 1);
    const double unseen = 3 / records.before; /* A sample may well miss a rate of this much. */
    const double expected =
        1 - pow(1 - fmin(rates.before, 1), growth) * pow(1 - fmin(unseen, 1), growth - 1);
    const bool is_of_arrays =
        json_object_get(twins_get(comparison->reports, "stats").now, "arrays");
    if (exceeds(comparison, MEASURE_DUPLICATES, rates.now - expected) &&
        shares_differ((struct both){rates.now, expected},
                      both_divided(records, is_of_arrays ? 1 : RECORDS_OF_A_GAME / 4), 1))
        drifted(comparison, MEASURE_DUPLICATES,
                "%.3g%% of the records repeat an earlier one, and %.3g%% in the baseline",
                100 * rates.now, 100 * rates.before);
}

void drift_measure(struct drift *drift, const json_t *report, const json_t *baseline,
                   const struct thresholds *thresholds)
{
    const struct comparison comparison = {{report, baseline}, thresholds, NULL, drift};
    const struct twins stats = twins_get(comparison.reports, "stats");
    const char *name;
    json_t *family;
    json_object_foreach ((json_t *)stats.now, name, family)
        compare_family(&comparison, name, twins_get(stats, name));
    json_object_foreach ((json_t *)stats.before, name, family) {
        if (!json_object_get(stats.now, name))
            compare_family(&comparison, name, twins_get(stats, name));
    }
    if (knows_duplicates(&comparison))
        compare_duplicates(&comparison);

    if (!exceeds(&comparison, MEASURE_SCHEMA, (double)drift->cases[MEASURE_SCHEMA]))
        buffer_free(&drift->messages[MEASURE_SCHEMA]);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct buffer *message = &drift->messages[measure];
        if (message->size > 0 && drift->cases[measure] > WORDED_CASES)
            buffer_printf(message, "; and %zu more", drift->cases[measure] - WORDED_CASES);
        drift->notes.failed |= message->failed;
    }
}

void drift_free(struct drift *drift)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        buffer_free(&drift->messages[measure]);
    strings_free(&drift->notes);
}
