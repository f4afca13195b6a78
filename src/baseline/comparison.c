#include "src/baseline/comparison.h"

#include <math.h>

#include "src/results/hints.h"

bool option_differs(const struct comparison *comparison, const char *name)
{
    const struct twins values = twins_get(options_of(comparison), name);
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

void drifted(const struct comparison *comparison, enum measure measure, const char *format, ...)
{
    struct buffer *text = &comparison->drift->messages[measure];
    if (!is_measured(comparison, measure) || comparison->drift->cases[measure]++ >= WORDED_CASES)
        return;
    if (text->size > 0)
        buffer_print(text, "; ");
    else
        buffer_printf(text, "%s: ", measure_name(measure));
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
    add_note(&comparison->drift->notes, &text);
}

bool both_have(const struct comparison *comparison, bool now, bool before, const char *what)
{
    if (now != before)
        drifted(comparison, MEASURE_SCHEMA, "%s has %s, and %s has none", side_name(now), what,
                side_name(!now));
    return now && before;
}

void mind_sizes(const struct comparison *comparison, struct both sizes)
{
    const double fewest_draws = 30;
    struct buffer text = {0};
    if (least_of(sizes) < fewest_draws)
        buffer_printf(&text, "The sample of %s is so small that even a gross drift may pass.",
                      side_name(sizes.now < sizes.before));
    add_note(&comparison->drift->notes, &text);
}
