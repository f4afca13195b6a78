#include "src/options/measures.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/numbers.h"

static const struct {
    const char *name;
    double threshold;
} measures[MEASURES] = {
    [MEASURE_SCHEMA] = {"schema", 0},
    [MEASURE_RESULTS] = {"results", 0.1},
    [MEASURE_LABELS] = {"labels", 0.1},
    [MEASURE_CLASSES] = {"classes", INFINITY},
    [MEASURE_SCORES] = {"scores", 0.1},
    [MEASURE_CORRELATION] = {"correlation", 0.1},
    [MEASURE_DUPLICATES] = {"duplicates", 0.05},
    [MEASURE_CHANNELS] = {"channels", 0.2},
    [MEASURE_SAMPLES] = {"samples", 0.1},
    [MEASURE_CANDIDATES] = {"candidates", 0.2},
    [MEASURE_ENTROPY] = {"entropy", 0.15},
    [MEASURE_LENGTH] = {"length", 0.25},
};

const char *measure_name(enum measure measure)
{
    return measures[measure].name;
}

static bool parse_threshold(const char *text, double *threshold)
{
    *threshold = INFINITY;
    if (strcmp(text, "off") == 0)
        return true;
    if (!parse_percent(text, threshold))
        return parse_real(text, threshold) && isfinite(*threshold) && *threshold >= 0;
    *threshold /= 100;
    return true;
}

static bool refuse_name(const char *name, struct error *err)
{
    struct buffer names = {0};
    for (enum measure measure = 0; measure < MEASURES; measure++)
        buffer_printf(&names, "%s%s", measure ? ", " : "", measure_name(measure));
    error_set(err, "there is no measure \"%.60s\"; they are %s", name, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool choose(struct thresholds *thresholds, char *item, struct error *err)
{
    const char *name = strsep(&item, "=");
    enum measure measure = 0;
    while (measure < MEASURES && strcmp(measure_name(measure), name) != 0)
        measure++;
    if (measure == MEASURES)
        return refuse_name(name, err);
    thresholds->is_chosen[measure] = true;
    return (item && parse_threshold(item, &thresholds->chosen[measure])) ||
           fail(err, "it must be such as %s=0.2, %s=20%% or %s=off", name, name, name);
}

bool thresholds_add(struct thresholds *thresholds, const char *text, struct error *err)
{
    char *copy = strdup(text);
    bool going = copy || fail_memory(err);
    for (char *rest = copy; going && rest;)
        going = choose(thresholds, strsep(&rest, ","), err);
    free(copy);
    return going;
}

double threshold_of(const struct thresholds *thresholds, enum measure measure)
{
    return thresholds->is_chosen[measure] ? thresholds->chosen[measure]
                                          : measures[measure].threshold;
}
