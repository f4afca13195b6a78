/* The types and helpers that all comparisons with a baseline use. */
#ifndef SRC_BASELINE_COMPARISON_H
#define SRC_BASELINE_COMPARISON_H

#include "src/baseline/drift.h"

/* The positions of a game share its result, so this many count as one independent observation. */
#define RECORDS_PER_GAME 150.0

/* One quantity, in this run and in the baseline. */
struct number_pair {
    double now, before;
};

/* The same JSON value in the two reports. Either may be NULL. */
struct json_pair {
    const json_t *now, *before;
};

struct comparison {
    struct json_pair reports;
    const struct thresholds *thresholds;
    const char *split; /* The split that is being compared, or NULL for all of the data. */
    struct drift *drift;
};

static inline struct json_pair pair_get(struct json_pair objects, const char *key)
{
    return (struct json_pair){.now = json_object_get(objects.now, key),
                              .before = json_object_get(objects.before, key)};
}

static inline struct json_pair pair_at(struct json_pair arrays, size_t index)
{
    return (struct json_pair){.now = json_array_get(arrays.now, index),
                              .before = json_array_get(arrays.before, index)};
}

/* A value that is not a number gives 0. */
static inline struct number_pair numbers_of(struct json_pair values)
{
    return (struct number_pair){.now = json_number_value(values.now),
                                .before = json_number_value(values.before)};
}

static inline struct number_pair numbers_at(struct json_pair objects, const char *key)
{
    return numbers_of(pair_get(objects, key));
}

static inline struct number_pair sum_of(struct json_pair counts, const char *one, const char *other)
{
    const struct number_pair first = numbers_at(counts, one);
    const struct number_pair second = numbers_at(counts, other);
    return (struct number_pair){.now = first.now + second.now,
                                .before = first.before + second.before};
}

static inline struct number_pair divide_each(struct number_pair counts, struct number_pair totals)
{
    return (struct number_pair){.now = counts.now / totals.now,
                                .before = counts.before / totals.before};
}

static inline struct number_pair divide_by(struct number_pair counts, double divisor)
{
    return divide_each(counts, (struct number_pair){.now = divisor, .before = divisor});
}

static inline double smaller_of(struct number_pair values)
{
    return values.now < values.before ? values.now : values.before;
}

static inline double larger_of(struct number_pair values)
{
    return values.now < values.before ? values.before : values.now;
}

static inline struct json_pair options_of(const struct comparison *comparison)
{
    return pair_get(pair_get(comparison->reports, "run"), "options");
}

static inline const char *run_name(bool is_now)
{
    return is_now ? "this run" : "the baseline";
}

/* Returns whether an option has different values in the two runs, or is given in only one. */
bool option_differs(const struct comparison *comparison, const char *name);
bool exceeds(const struct comparison *comparison, enum measure measure, double change);

/* Records one difference, and adds its description to the measure's finding. */
void drifted(const struct comparison *comparison, enum measure measure, const char *format, ...)
    PRINTF_LIKE(3);
/* Adds a note, unless the measure is off. The arguments say what was left out, and why. */
void not_compared(const struct comparison *comparison, enum measure measure, const char *format,
                  ...) PRINTF_LIKE(3);
/* Returns whether both sides have `what`. If only one does, the schema has drifted. */
bool both_have(const struct comparison *comparison, bool now, bool before, const char *what);
/* Adds a note if a sample is so small that passing means little. */
void note_small_sample(const struct comparison *comparison, struct number_pair sizes);

/* shares.c compares how records are distributed over categories, such as results or classes. */

struct category {
    const char *name; /* If it is NULL, messages give the number. */
    size_t number;
    struct number_pair counts;
};

struct distribution {
    enum measure measure;
    const char *kind, *unit; /* Words for messages: "KIND 3 has 10% of the UNIT". */
    struct buffer categories;
    struct number_pair sizes;
    struct number_pair
        rare_sizes; /* The sample sizes for judging that a category is new or gone. */
};

void distribution_add(struct distribution *distribution, struct category category);
/* Adds a category for each index of two arrays. */
void distribution_add_counts(struct distribution *distribution, struct json_pair counts);
/* Reports each class that only one run has, even if chance could explain it. */
void compare_presence(const struct comparison *comparison, const struct distribution *classes);
/* Reports any drift, and frees the categories. */
void compare_shares(const struct comparison *comparison, struct distribution *distribution);

/* array_drift.c: compares the statistics of arrays, tables, images and Go. */
void compare_arrays(const struct comparison *comparison, struct json_pair stats);

/* game_drift.c: compares the statistics of shogi, chess and Lc0. */
void compare_games(const struct comparison *comparison, struct json_pair stats);

/* policy_drift.c: applies to every family. */
void compare_searches(const struct comparison *comparison, struct json_pair stats);

/* chance.c tests whether two samples differ by more than chance. `tests` is the number of tests
 * that are made together, and all of them together give about one false alarm in 10,000. `sizes`
 * are always effective sample sizes: the numbers of independent observations. */
bool shares_differ(struct number_pair shares, struct number_pair sizes, double tests);
/* Returns how far apart chance may put the means of values with this variance and range. */
double chance_gap(double variance, double range, struct number_pair sizes, double tests);
/* Returns how far apart chance puts two shares on average. */
double usual_gap(struct number_pair shares, struct number_pair sizes);

#endif
