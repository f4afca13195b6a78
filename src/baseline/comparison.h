/* What the parts of a comparison with a baseline share. */
#ifndef SRC_BASELINE_COMPARISON_H
#define SRC_BASELINE_COMPARISON_H

#include "src/baseline/chance.h"
#include "src/baseline/drift.h"

/* The positions of a game share its result, so this many are worth one independent draw. */
#define RECORDS_OF_A_GAME 150.0

/* One place in the two reports. Either side may be NULL. */
struct twins {
    const json_t *now, *before;
};

struct comparison {
    struct twins reports;
    const struct thresholds *thresholds;
    const char *split; /* That is being compared, or NULL. */
    struct drift *drift;
};

static inline struct twins twins_get(struct twins objects, const char *key)
{
    return (struct twins){json_object_get(objects.now, key), json_object_get(objects.before, key)};
}

static inline struct twins twins_at(struct twins arrays, size_t index)
{
    return (struct twins){json_array_get(arrays.now, index), json_array_get(arrays.before, index)};
}

/* 0 for what is no number. */
static inline struct both numbers_of(struct twins values)
{
    return (struct both){json_number_value(values.now), json_number_value(values.before)};
}

static inline struct both numbers_at(struct twins objects, const char *key)
{
    return numbers_of(twins_get(objects, key));
}

static inline struct both both_over(struct both counts, struct both totals)
{
    return (struct both){counts.now / totals.now, counts.before / totals.before};
}

static inline struct both both_divided(struct both counts, double divisor)
{
    return both_over(counts, (struct both){divisor, divisor});
}

static inline double least_of(struct both values)
{
    return values.now < values.before ? values.now : values.before;
}

static inline double most_of(struct both values)
{
    return values.now < values.before ? values.before : values.now;
}

static inline struct twins options_of(const struct comparison *comparison)
{
    return twins_get(twins_get(comparison->reports, "run"), "options");
}

static inline const char *side_name(bool is_now)
{
    return is_now ? "this run" : "the baseline";
}

/* Whether an option has different values in the two runs, or is in only one. */
bool option_differs(const struct comparison *comparison, const char *name);
bool exceeds(const struct comparison *comparison, enum measure measure, double change);

/* Adds one case to the measure's finding. */
void drifted(const struct comparison *comparison, enum measure measure, const char *format, ...)
    PRINTF_LIKE(3);
/* Adds a note, unless the measure is off. The arguments say what was left out, and why. */
void not_compared(const struct comparison *comparison, enum measure measure, const char *format,
                  ...) PRINTF_LIKE(3);
/* Returns whether both sides have `what`. If only one does, the schema has drifted. */
bool both_have(const struct comparison *comparison, bool now, bool before, const char *what);
/* Adds a note if the samples are so small that passing means little. */
void mind_sizes(const struct comparison *comparison, struct both sizes);

#endif
