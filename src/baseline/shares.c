#include "src/baseline/comparison.h"

#include <math.h>
#include <stdio.h>

struct distance {
    double moved;  /* The share of the records that would have to change category. */
    double chance; /* What `moved` is on average for two samples of one source. */
    bool is_clear; /* At least one category differs by more than chance. */
    const struct category *furthest;
};

void distribution_add(struct distribution *distribution, struct category category)
{
    if (larger_of(category.counts) > 0)
        buffer_append(&distribution->categories, &category, sizeof category);
}

void distribution_add_counts(struct distribution *distribution, struct json_pair counts)
{
    for (size_t i = 0; i < max_u64(json_array_size(counts.now), json_array_size(counts.before));
         i++)
        distribution_add(distribution,
                         (struct category){.number = i, .counts = numbers_of(pair_at(counts, i))});
}

struct category_title {
    char text[80];
};

static struct category_title title_of(const struct category *category)
{
    struct category_title title;
    if (category->name)
        snprintf(title.text, sizeof title.text, "\"%.70s\"", category->name);
    else
        snprintf(title.text, sizeof title.text, "%zu", category->number);
    return title;
}

void compare_presence(const struct comparison *comparison, const struct distribution *classes)
{
    for (size_t i = 0; i < BUFFER_COUNT(&classes->categories, struct category); i++) {
        const struct category *one = &BUFFER_ITEMS(&classes->categories, struct category)[i];
        if (smaller_of(one->counts) == 0)
            drifted(comparison, MEASURE_CLASSES, "%s %s is %s", classes->kind, title_of(one).text,
                    one->counts.now > 0 ? "new" : "gone");
    }
}

static void report(const struct comparison *comparison, const struct distribution *distribution,
                   const struct category *category, struct number_pair totals, const char *lead)
{
    const struct number_pair shares = divide_each(category->counts, totals);
    drifted(comparison, distribution->measure,
            "%s%s %s has %.3g%% of the %s, and %.3g%% in the baseline", lead, distribution->kind,
            title_of(category).text, 100 * shares.now, distribution->unit, 100 * shares.before);
}

static void compare(const struct comparison *comparison, const struct distribution *distribution,
                    struct number_pair totals)
{
    const struct category *all = BUFFER_ITEMS(&distribution->categories, struct category);
    const size_t count = BUFFER_COUNT(&distribution->categories, struct category);
    struct distance distance = {.furthest = all};
    double widest = 0;
    for (const struct category *category = all; category < all + count; category++) {
        const struct number_pair shares = divide_each(category->counts, totals);
        const double gap = fabs(shares.now - shares.before);
        distance.moved += gap / 2;
        distance.chance += usual_gap(shares, distribution->sizes) / 2;
        distance.is_clear |= shares_differ(shares, distribution->sizes, (double)count);
        distance.furthest = gap > widest ? category : distance.furthest;
        widest = fmax(widest, gap);
        /* The loss of one class in a thousand is below any threshold, but it still matters. */
        if (distribution->measure == MEASURE_LABELS && smaller_of(shares) == 0 &&
            exceeds(comparison, MEASURE_LABELS, 1) &&
            shares_differ(shares, distribution->rare_sizes, (double)count))
            report(comparison, distribution, category, totals,
                   shares.now > 0 ? "the new " : "the vanished ");
    }
    const double excess = distance.moved - distance.chance;
    if (!exceeds(comparison, distribution->measure, excess) ||
        !(distance.is_clear || excess > chance_gap(1.0 / 4, 0, distribution->sizes, 1)))
        return;
    char lead[80];
    snprintf(lead, sizeof lead, "their distribution has moved by %.2g, and most of all ",
             distance.moved);
    report(comparison, distribution, distance.furthest, totals, lead);
}

void compare_shares(const struct comparison *comparison, struct distribution *distribution)
{
    struct number_pair totals = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&distribution->categories, struct category); i++) {
        totals.now += BUFFER_ITEMS(&distribution->categories, struct category)[i].counts.now;
        totals.before += BUFFER_ITEMS(&distribution->categories, struct category)[i].counts.before;
    }
    if (smaller_of(totals) > 0)
        compare(comparison, distribution, totals);
    comparison->drift->notes.failed |= distribution->categories.failed;
    buffer_free(&distribution->categories);
}
