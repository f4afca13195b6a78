#include "src/baseline/array_drift.h"

#include <math.h>
#include <stdio.h>

#include "src/baseline/shares.h"

/* Which of the options of `convert` set the two runs' tensors apart; NULL for none. */
struct recasting {
    const char *of_dtypes, *of_shapes, *of_values;
};

struct tensor_pair {
    const char *name;
    struct twins stats;
    struct both sizes;
    double tries;
};

static const char *differing_option(const struct comparison *comparison, const char *one,
                                    const char *other)
{
    if (option_differs(comparison, one))
        return one;
    return option_differs(comparison, other) ? other : NULL;
}

static struct recasting recasting_of(const struct comparison *comparison)
{
    const char *resizing = differing_option(comparison, "resize", "fit");
    return (struct recasting){differing_option(comparison, "normalize", "dtype"),
                              differing_option(comparison, "resize", "layout"),
                              option_differs(comparison, "normalize") ? "normalize" : resizing};
}

static void mind_recasting(const struct comparison *comparison, enum measure measure,
                           const char *what, const char *option)
{
    if (option)
        not_compared(comparison, measure, "the tensors' %s, as the two runs differ in --%s", what,
                     option);
}

/* Go's rows come from games. Their tensors say so in shards too, which a format's name would not.
 */
static double records_of_a_draw(struct twins stats)
{
    const json_t *tensors = json_object_get(stats.now, "tensors");
    const bool is_of_games =
        json_object_get(tensors, "globalTargetsNC") ||
        (json_object_get(tensors, "policy") && json_object_get(tensors, "result"));
    return is_of_games ? RECORDS_OF_A_GAME : 1;
}

static bool is_text(const json_t *tensor)
{
    const char *dtype = json_string_value(json_object_get(tensor, "dtype"));
    return dtype && strcmp(dtype, "U8") == 0 && json_is_null(json_object_get(tensor, "shape")) &&
           !json_object_get(tensor, "mean");
}

static void compare_property(const struct comparison *comparison, const struct tensor_pair *tensor,
                             const char *key)
{
    const struct twins values = twins_get(tensor->stats, key);
    if (json_equal(values.now, values.before))
        return;
    if (json_is_null(values.now) || json_is_null(values.before)) {
        not_compared(comparison, MEASURE_SCHEMA, "the %s of \"%.70s\", which varies in %s", key,
                     tensor->name, side_name(json_is_null(values.now)));
        return;
    }
    char now[128] = "";
    char before[sizeof now] = "";
    json_dumpb(values.now, now, sizeof now - 1, JSON_ENCODE_ANY);
    json_dumpb(values.before, before, sizeof before - 1, JSON_ENCODE_ANY);
    drifted(comparison, MEASURE_SCHEMA, "\"%.70s\" has the %s %s, and %s in the baseline",
            tensor->name, key, now, before);
}

static double values_in_a_record(const json_t *tensor)
{
    const json_t *shape = json_object_get(tensor, "shape");
    double count = 1;
    for (size_t i = 0; i < json_array_size(shape); i++)
        count *= json_number_value(json_array_get(shape, i));
    return json_is_array(shape) ? count : INFINITY;
}

/* A few pictures are enough to show another unit, unless their large values are rare. */
static bool is_rescaled(const struct comparison *comparison, const struct tensor_pair *tensor)
{
    const double other_unit = 32;
    const double fewest_draws = 8;
    const double fewest_values = 64;
    const double sharpest_peak = 8;
    const struct both lows = numbers_at(tensor->stats, "min");
    const struct both highs = numbers_at(tensor->stats, "max");
    const struct both spans = {highs.now - lows.now, highs.before - lows.before};
    if (least_of(tensor->sizes) < fewest_draws || !exceeds(comparison, MEASURE_CHANNELS, 1) ||
        values_in_a_record(tensor->stats.now) < fewest_values ||
        most_of(spans) <= other_unit * least_of(spans) ||
        most_of(spans) > sharpest_peak * most_of(numbers_at(tensor->stats, "std")))
        return false;
    drifted(
        comparison, MEASURE_CHANNELS,
        "\"%.70s\" is on another scale: from %.4g to %.4g, and from %.4g to %.4g in the baseline",
        tensor->name, lows.now, highs.now, lows.before, highs.before);
    return true;
}

/* A record counts as one draw however many values it has, as those may all vary together. */
static void compare_moments(const struct comparison *comparison, const struct tensor_pair *tensor,
                            const char *channel, struct both means, struct both deviations)
{
    const double rounding = 1e-3; /* Of a constant that is stored in half precision. */
    const double reach = fmax(most_of(numbers_at(tensor->stats, "max")) - least_of(means),
                              most_of(means) - least_of(numbers_at(tensor->stats, "min")));
    const double span =
        most_of(numbers_at(tensor->stats, "max")) - least_of(numbers_at(tensor->stats, "min"));
    const double wide = most_of(deviations);
    const double narrow = least_of(deviations);
    const double shift = fabs(means.now - means.before);
    const double unit = fmax(wide, rounding * fabs(means.before));
    const bool has_shifted = exceeds(comparison, MEASURE_CHANNELS, shift / unit) &&
                             shift > chance_gap(wide * wide, reach, tensor->sizes, tensor->tries);
    /* The variance of squared deviations is bounded by way of the largest of them. */
    const double squares_vary = wide * wide * fmax(reach * reach - wide * wide, 0);
    const bool has_spread =
        exceeds(comparison, MEASURE_CHANNELS, (wide - narrow) / unit) &&
        wide * wide - narrow * narrow >
            chance_gap(squares_vary, reach * reach, tensor->sizes, tensor->tries);
    /* At least this share of the values differs from any one number. */
    const struct both varied = both_over(
        (struct both){deviations.now * deviations.now, deviations.before * deviations.before},
        (struct both){span * span, span * span});
    const bool has_collapsed = narrow == 0 && exceeds(comparison, MEASURE_CHANNELS, wide / unit) &&
                               shares_differ(varied, tensor->sizes, tensor->tries);
    if (has_shifted || has_spread || has_collapsed)
        drifted(comparison, MEASURE_CHANNELS,
                "%s\"%.70s\" has mean %.4g and standard deviation %.4g, and %.4g and %.4g in the "
                "baseline",
                channel, tensor->name, means.now, deviations.now, means.before, deviations.before);
}

static void compare_values(const struct comparison *comparison, const struct tensor_pair *tensor)
{
    const struct twins mean = twins_get(tensor->stats, "mean");
    if (!json_is_number(mean.now) || !json_is_number(mean.before)) {
        if (mean.now || mean.before || !is_text(tensor->stats.now))
            not_compared(comparison, MEASURE_CHANNELS,
                         "the values of \"%.70s\", of which %s has no statistics; JPEG has them "
                         "only with --stats",
                         tensor->name, side_name(!json_is_number(mean.now)));
        return;
    }
    if (is_rescaled(comparison, tensor))
        return;
    const struct twins means = twins_get(tensor->stats, "channel_mean");
    const struct twins deviations = twins_get(tensor->stats, "channel_std");
    const size_t channels = json_array_size(means.now);
    if (channels == 1 || channels != json_array_size(means.before)) {
        compare_moments(comparison, tensor, "", numbers_of(mean), numbers_at(tensor->stats, "std"));
        return;
    }
    for (size_t i = 0; i < channels; i++) {
        char channel[40];
        snprintf(channel, sizeof channel, "channel %zu of ", i);
        compare_moments(comparison, tensor, channel, numbers_of(twins_at(means, i)),
                        numbers_of(twins_at(deviations, i)));
    }
}

/* Shards take in a table's text columns, and leave out the one that names the split. Classes that
 * are known by their names become a tensor only there. */
static void mind_lone_tensor(const struct comparison *comparison, const char *name,
                             struct twins stats, struct twins tensor)
{
    const struct both shares =
        both_over(numbers_at(tensor, "records"), numbers_at(stats, "records"));
    const struct twins classes = twins_get(stats, "label");
    if (classes.now && classes.before && strcmp(name, "label") == 0)
        return;
    char what[96];
    snprintf(what, sizeof what, "the tensor \"%.70s\"", name);
    if (is_text(tensor.now ? tensor.now : tensor.before) &&
        most_of(numbers_at(comparison->reports, "written")) > 0)
        not_compared(comparison, MEASURE_SCHEMA, "%s, which is text that only %s has", what,
                     side_name(tensor.now));
    else if (most_of(shares) >= 1 || shares_differ(shares, numbers_at(stats, "records"), 1))
        both_have(comparison, tensor.now, tensor.before, what);
}

static void compare_tensors(const struct comparison *comparison, struct twins stats)
{
    const struct recasting recasting = recasting_of(comparison);
    const struct twins tensors = twins_get(stats, "tensors");
    const bool has_classes = json_object_get(stats.now, "label");
    const char *name;
    json_t *one;
    json_object_foreach ((json_t *)tensors.before, name, one) {
        if (!json_object_get(tensors.now, name))
            mind_lone_tensor(comparison, name, stats, twins_get(tensors, name));
    }
    json_object_foreach ((json_t *)tensors.now, name, one) {
        const struct twins twins = twins_get(tensors, name);
        const struct tensor_pair tensor = {
            name, twins, both_divided(numbers_at(twins, "records"), records_of_a_draw(stats)),
            (double)json_object_size(tensors.now)};
        if (!twins.before)
            mind_lone_tensor(comparison, name, stats, twins);
        /* Labels are compared by class, however they are stored; and ids never repeat. */
        if (!twins.before || (has_classes && strcmp(name, "label") == 0) || strcmp(name, "id") == 0)
            continue;
        if (!comparison->split && !recasting.of_dtypes)
            compare_property(comparison, &tensor, "dtype");
        if (!comparison->split && !recasting.of_shapes)
            compare_property(comparison, &tensor, "shape");
        if (!recasting.of_values && strcmp(name, "mask") != 0)
            compare_values(comparison, &tensor);
    }
}

/* Returns an object that gives each name's number, or NULL. */
static json_t *numbers_by_name(const json_t *names)
{
    json_t *numbers = json_object();
    for (size_t i = 0; i < json_array_size(names); i++)
        json_put(&numbers, json_string_value(json_array_get(names, i)), json_from_count(i));
    return numbers;
}

/* By name, as a class that is missing renumbers those after it. */
static void add_named_classes(const struct comparison *comparison, struct distribution *classes,
                              struct twins counts, struct twins names)
{
    json_t *unmatched = numbers_by_name(names.before);
    const char *renumbered = NULL;
    const char *name;
    json_t *number;
    classes->categories.failed |= !unmatched;
    for (size_t i = 0; i < json_array_size(names.now); i++) {
        name = json_string_value(json_array_get(names.now, i));
        number = json_object_get(unmatched, name);
        const size_t earlier = number ? (size_t)json_integer_value(number) : SIZE_MAX;
        const struct twins count = {json_array_get(counts.now, i),
                                    json_array_get(counts.before, earlier)};
        distribution_add(classes, (struct category){name, i, numbers_of(count)});
        renumbered = !renumbered && earlier != i ? name : renumbered;
        json_object_del(unmatched, name);
    }
    json_object_foreach (unmatched, name, number) {
        const size_t earlier = (size_t)json_integer_value(number);
        distribution_add(classes,
                         (struct category){json_string_value(json_array_get(names.before, earlier)),
                                           earlier,
                                           {0, numbers_of(twins_at(counts, earlier)).before}});
    }
    if (renumbered && !comparison->split && json_object_size(unmatched) == 0 &&
        json_array_size(names.now) == json_array_size(names.before))
        drifted(comparison, MEASURE_SCHEMA,
                "the classes are the baseline's in another order, from \"%.70s\" on", renumbered);
    json_decref(unmatched);
}

static void compare_classes(const struct comparison *comparison, struct twins stats,
                            struct twins names, const char *key)
{
    const bool is_mask = strcmp(key, "mask") == 0;
    const struct twins group = twins_get(stats, key);
    const struct twins counts = twins_get(group, "counts");
    const struct both sizes = numbers_at(stats, "records");
    if (!group.now || !group.before)
        return;
    if (!json_is_array(counts.now) || !json_is_array(counts.before)) {
        not_compared(comparison, MEASURE_LABELS, "the %ss, of which %s has too many to count", key,
                     side_name(!json_is_array(counts.now)));
        return;
    }
    struct distribution classes = {MEASURE_LABELS, is_mask ? "mask value" : "class",
                                   is_mask ? "pixels" : "records", .sizes = sizes,
                                   .rare_sizes = sizes};
    if (!is_mask && json_array_size(names.now) >= max_u64(json_array_size(counts.now), 1) &&
        json_array_size(names.before) >= max_u64(json_array_size(counts.before), 1))
        add_named_classes(comparison, &classes, counts, names);
    else
        distribution_add_counts(&classes, counts);
    distribution_add(&classes, (struct category){"(ignored)", 0, numbers_at(group, "ignored")});
    compare_shares(comparison, &classes);
}

static void compare_group(const struct comparison *comparison, struct twins stats,
                          struct twins names)
{
    compare_tensors(comparison, stats);
    compare_classes(comparison, stats, names, "label");
    compare_classes(comparison, stats, names, "mask");
}

void compare_arrays(const struct comparison *comparison, struct twins stats)
{
    const struct recasting recasting = recasting_of(comparison);
    const struct twins names = twins_get(stats, "class_names");
    const struct twins splits = twins_get(stats, "splits");
    mind_sizes(comparison, both_divided(numbers_at(stats, "records"), records_of_a_draw(stats)));
    mind_recasting(comparison, MEASURE_SCHEMA, "types", recasting.of_dtypes);
    mind_recasting(comparison, MEASURE_SCHEMA, "shapes", recasting.of_shapes);
    mind_recasting(comparison, MEASURE_CHANNELS, "values", recasting.of_values);
    compare_group(comparison, stats, names);

    /* A small split can go wrong without moving the whole. */
    struct comparison within = *comparison;
    json_t *one;
    if (json_object_size(splits.now) < 2 && json_object_size(splits.before) < 2)
        return;
    json_object_foreach ((json_t *)splits.before, within.split, one) {
        const struct twins split = twins_get(splits, within.split);
        if (least_of(numbers_at(split, "records")) > 0)
            compare_group(&within, split, names);
        else
            not_compared(comparison, MEASURE_LABELS, "the split %.60s, which %s lacks",
                         within.split, side_name(numbers_at(split, "records").now <= 0));
    }
}
