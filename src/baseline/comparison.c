#include "src/baseline/comparison.h"

#include <math.h>

#include "src/results/hints.h"

bool option_differs(const struct comparison *comparison, const char *name)
{
    const struct json_pair values = pair_get(options_of(comparison), name);
    return (values.now || values.before) && !json_equal(values.now, values.before);
}

static bool is_measured(const struct comparison *comparison, enum measure measure)
{
    return isfinite(threshold_of(comparison->thresholds, measure));
}

bool exceeds(const struct comparison *comparison, enum measure measure, double change)
{
    return change > threshold_of(comparison->thresholds, measure);
}

/* How each measure's finding starts. Each has the name by which --drift knows the measure, except
 * that the correlation's is in the details that follow. */
static const char *const headlines[MEASURES] = {
    [MEASURE_SCHEMA] = "the schema has changed",
    [MEASURE_RESULTS] = "the results have changed",
    [MEASURE_LABELS] = "the labels have changed",
    [MEASURE_CLASSES] = "the classes have changed",
    [MEASURE_SCORES] = "the scores have changed",
    [MEASURE_CORRELATION] = "scores no longer predict results as they did",
    [MEASURE_DUPLICATES] = "duplicates have become more common",
    [MEASURE_CHANNELS] = "the values in the channels have changed",
    [MEASURE_SAMPLES] = "the share of training samples has changed",
    [MEASURE_CANDIDATES] = "the candidates have changed",
    [MEASURE_ENTROPY] = "the entropy of the policies has changed",
    [MEASURE_LENGTH] = "the length of the games has changed",
};

void drifted(const struct comparison *comparison, enum measure measure, const char *format, ...)
{
    struct buffer *text = &comparison->drift->messages[measure];
    if (!is_measured(comparison, measure) ||
        comparison->drift->cases[measure]++ >= MAX_DESCRIBED_CASES)
        return;
    if (text->size > 0)
        buffer_print(text, "; ");
    else
        buffer_printf(text, "%s: ", headlines[measure]);
    if (comparison->split)
        buffer_printf(text, "in %.60s, ", comparison->split);
    va_list args;
    va_start(args, format);
    buffer_vprintf(text, format, args);
    va_end(args);
}

void not_compared(const struct comparison *comparison, enum measure measure, const char *format,
                  ...)
{
    if (!is_measured(comparison, measure) || comparison->split)
        return;
    struct buffer text = {0};
    buffer_print(&text, "Not compared with the baseline: ");
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    buffer_print(&text, ".");
    append_note(&comparison->drift->notes, &text);
}

bool both_have(const struct comparison *comparison, bool now, bool before, const char *what)
{
    if (now != before)
        drifted(comparison, MEASURE_SCHEMA, "%s has %s, and %s has none", run_name(now), what,
                run_name(!now));
    return now && before;
}

void note_small_sample(const struct comparison *comparison, struct number_pair sizes)
{
    const double min_observations = 30; /* With fewer, chance explains almost any change. */
    struct buffer text = {0};
    if (smaller_of(sizes) < min_observations)
        buffer_printf(&text,
                      "The sample of %s is so small that even a large drift may go unnoticed.",
                      run_name(sizes.now < sizes.before));
    append_note(&comparison->drift->notes, &text);
}
