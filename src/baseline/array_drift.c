#include "src/baseline/comparison.h"

#include <math.h>
#include <stdio.h>

/* Names an option of `convert` that differs between the runs and so changes the tensors' types,
 * shapes or values. A member is NULL if there is none. */
struct conversion {
    const char *of_dtypes, *of_shapes, *of_values;
};

struct tensor_pair {
    const char *name;
    struct json_pair stats;
    struct number_pair sizes;
    double tests;
};

static const char *differing_option(const struct comparison *comparison, const char *one,
                                    const char *other)
{
    if (option_differs(comparison, one))
        return one;
    return option_differs(comparison, other) ? other : NULL;
}

static struct conversion differing_conversion(const struct comparison *comparison)
{
    const char *resizing = differing_option(comparison, "resize", "fit");
    return (struct conversion){.of_dtypes = differing_option(comparison, "normalize", "dtype"),
                               .of_shapes = differing_option(comparison, "resize", "layout"),
                               .of_values = option_differs(comparison, "normalize") ? "normalize"
                                                                                    : resizing};
}

static void note_conversion(const struct comparison *comparison, enum measure measure,
                            const char *what, const char *option)
{
    if (option)
        not_compared(comparison, measure, "the tensors' %s, as the two runs differ in --%s", what,
                     option);
}

/* Go's records come from games, and so are not independent. Go is recognised by its tensors,
 * because shards do not keep the name of the format. */
static double records_per_observation(struct json_pair stats)
{
    const json_t *tensors = json_object_get(stats.now, "tensors");
    const bool is_of_games =
        json_object_get(tensors, "globalTargetsNC") ||
        (json_object_get(tensors, "policy") && json_object_get(tensors, "result"));
    return is_of_games ? RECORDS_PER_GAME : 1;
}

static bool is_text(const json_t *tensor)
{
    return strcmp(text_at(tensor, "dtype"), "U8") == 0 &&
           json_is_null(json_object_get(tensor, "shape")) && !json_object_get(tensor, "mean");
}

static void compare_property(const struct comparison *comparison, const struct tensor_pair *tensor,
                             const char *key)
{
    const struct json_pair values = pair_get(tensor->stats, key);
    if (json_equal(values.now, values.before))
        return;
    if (json_is_null(values.now) || json_is_null(values.before)) {
        not_compared(comparison, MEASURE_SCHEMA, "the %s of \"%.70s\", which varies in %s", key,
                     tensor->name, run_name(json_is_null(values.now)));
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

/* Finds a change of unit, such as 0..1 in place of 0..255. A few pictures are enough to show it,
 * unless their large values are rare. */
static bool is_rescaled(const struct comparison *comparison, const struct tensor_pair *tensor)
{
    const double unit_change_factor = 32; /* Less than the usual factors, 100 and 255. */
    const double min_observations = 8;
    const double min_values = 64;
    const double max_span_in_deviations = 8;
    const struct number_pair lows = numbers_at(tensor->stats, "min");
    const struct number_pair highs = numbers_at(tensor->stats, "max");
    const struct number_pair spans = {.now = highs.now - lows.now,
                                      .before = highs.before - lows.before};
    if (smaller_of(tensor->sizes) < min_observations || !exceeds(comparison, MEASURE_CHANNELS, 1) ||
        values_in_a_record(tensor->stats.now) < min_values ||
        larger_of(spans) <= unit_change_factor * smaller_of(spans) ||
        larger_of(spans) > max_span_in_deviations * larger_of(numbers_at(tensor->stats, "std")))
        return false;
    drifted(comparison, MEASURE_CHANNELS,
            "\"%.70s\" is on another scale, as it runs from %.4g to %.4g, and from %.4g to %.4g in "
            "the baseline",
            tensor->name, lows.now, highs.now, lows.before, highs.before);
    return true;
}

/* A record counts as one observation however many values it has, because they may vary together. */
static void compare_moments(const struct comparison *comparison, const struct tensor_pair *tensor,
                            const char *channel, struct number_pair means,
                            struct number_pair deviations)
{
    const double rounding = 1e-3; /* The rounding error of a constant in half precision. */
    const double high = larger_of(numbers_at(tensor->stats, "max"));
    const double low = smaller_of(numbers_at(tensor->stats, "min"));
    const double reach = fmax(high - smaller_of(means), larger_of(means) - low);
    const double span = high - low;
    const double wide = larger_of(deviations);
    const double narrow = smaller_of(deviations);
    const double shift = fabs(means.now - means.before);
    const double unit = fmax(wide, rounding * fabs(means.before));
    const bool has_shifted = exceeds(comparison, MEASURE_CHANNELS, shift / unit) &&
                             shift > chance_gap(wide * wide, reach, tensor->sizes, tensor->tests);
    /* The largest squared deviation gives a bound on the variance of the squared deviations. */
    const double squares_vary = wide * wide * fmax(reach * reach - wide * wide, 0);
    const bool has_spread =
        exceeds(comparison, MEASURE_CHANNELS, (wide - narrow) / unit) &&
        wide * wide - narrow * narrow >
            chance_gap(squares_vary, reach * reach, tensor->sizes, tensor->tests);
    /* At least this share of the values differs from any one number. */
    const struct number_pair varied =
        divide_by((struct number_pair){.now = deviations.now * deviations.now,
                                       .before = deviations.before * deviations.before},
                  span * span);
    const bool has_collapsed = narrow == 0 && exceeds(comparison, MEASURE_CHANNELS, wide / unit) &&
                               shares_differ(varied, tensor->sizes, tensor->tests);
    if (has_shifted || has_spread || has_collapsed)
        drifted(comparison, MEASURE_CHANNELS,
                "%s\"%.70s\" has mean %.4g and standard deviation %.4g, and %.4g and %.4g in the "
                "baseline",
                channel, tensor->name, means.now, deviations.now, means.before, deviations.before);
}

static void compare_values(const struct comparison *comparison, const struct tensor_pair *tensor)
{
    const struct json_pair mean = pair_get(tensor->stats, "mean");
    if (!json_is_number(mean.now) || !json_is_number(mean.before)) {
        if (mean.now || mean.before || !is_text(tensor->stats.now))
            not_compared(comparison, MEASURE_CHANNELS,
                         "the values of \"%.70s\", of which %s has no statistics; JPEG has them "
                         "only with --stats",
                         tensor->name, run_name(!json_is_number(mean.now)));
        return;
    }
    if (is_rescaled(comparison, tensor))
        return;
    const struct json_pair means = pair_get(tensor->stats, "channel_mean");
    const struct json_pair deviations = pair_get(tensor->stats, "channel_std");
    const size_t channels = json_array_size(means.now);
    if (channels == 1 || channels != json_array_size(means.before)) {
        compare_moments(comparison, tensor, "", numbers_of(mean), numbers_at(tensor->stats, "std"));
        return;
    }
    for (size_t i = 0; i < channels; i++) {
        char channel[40];
        snprintf(channel, sizeof channel, "channel %zu of ", i);
        compare_moments(comparison, tensor, channel, numbers_of(pair_at(means, i)),
                        numbers_of(pair_at(deviations, i)));
    }
}

/* Reports a tensor that only one run has. Two cases are no drift. Shards gain a table's text
 * columns and lose the one that names the split, and only shards store named classes as a tensor.
 */
static void report_unmatched_tensor(const struct comparison *comparison, const char *name,
                                    struct json_pair stats, struct json_pair tensor)
{
    const struct number_pair shares =
        divide_each(numbers_at(tensor, "records"), numbers_at(stats, "records"));
    const struct json_pair classes = pair_get(stats, "label");
    if (classes.now && classes.before && strcmp(name, "label") == 0)
        return;
    char what[96];
    snprintf(what, sizeof what, "the tensor \"%.70s\"", name);
    if (is_text(tensor.now ? tensor.now : tensor.before) &&
        larger_of(numbers_at(comparison->reports, "written")) > 0)
        not_compared(comparison, MEASURE_SCHEMA, "%s, which is text that only %s has", what,
                     run_name(tensor.now));
    else if (larger_of(shares) >= 1 || shares_differ(shares, numbers_at(stats, "records"), 1))
        both_have(comparison, tensor.now, tensor.before, what);
}

static void compare_tensors(const struct comparison *comparison, struct json_pair stats)
{
    const struct conversion conversion = differing_conversion(comparison);
    const struct json_pair tensors = pair_get(stats, "tensors");
    const bool has_classes = json_object_get(stats.now, "label");
    const char *name;
    json_t *one;
    json_object_foreach ((json_t *)tensors.before, name, one) {
        if (!json_object_get(tensors.now, name))
            report_unmatched_tensor(comparison, name, stats, pair_get(tensors, name));
    }
    json_object_foreach ((json_t *)tensors.now, name, one) {
        const struct json_pair pair = pair_get(tensors, name);
        const struct tensor_pair tensor = {
            .name = name,
            .stats = pair,
            .sizes = divide_by(numbers_at(pair, "records"), records_per_observation(stats)),
            .tests = (double)json_object_size(tensors.now)};
        if (!pair.before)
            report_unmatched_tensor(comparison, name, stats, pair);
        /* compare_classes compares the labels, however they are stored. Ids always differ. */
        if (!pair.before || (has_classes && strcmp(name, "label") == 0) || strcmp(name, "id") == 0)
            continue;
        if (!comparison->split && !conversion.of_dtypes)
            compare_property(comparison, &tensor, "dtype");
        if (!comparison->split && !conversion.of_shapes)
            compare_property(comparison, &tensor, "shape");
        if (!conversion.of_values && strcmp(name, "mask") != 0)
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

/* Matches classes by name, because a missing class renumbers the later ones. */
static void add_named_classes(const struct comparison *comparison, struct distribution *classes,
                              struct json_pair counts, struct json_pair names)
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
        const struct json_pair count = {.now = json_array_get(counts.now, i),
                                        .before = json_array_get(counts.before, earlier)};
        distribution_add(classes,
                         (struct category){.name = name, .number = i, .counts = numbers_of(count)});
        renumbered = !renumbered && earlier != i ? name : renumbered;
        json_object_del(unmatched, name);
    }
    json_object_foreach (unmatched, name, number) {
        const size_t earlier = (size_t)json_integer_value(number);
        distribution_add(
            classes,
            (struct category){.name = json_string_value(json_array_get(names.before, earlier)),
                              .number = earlier,
                              .counts = {.before = numbers_of(pair_at(counts, earlier)).before}});
    }
    if (renumbered && !comparison->split && json_object_size(unmatched) == 0 &&
        json_array_size(names.now) == json_array_size(names.before))
        drifted(comparison, MEASURE_SCHEMA,
                "the classes are in another order than in the baseline, starting at \"%.70s\"",
                renumbered);
    json_decref(unmatched);
}

static void compare_classes(const struct comparison *comparison, struct json_pair stats,
                            struct json_pair names, const char *key)
{
    const bool is_mask = strcmp(key, "mask") == 0;
    const struct json_pair group = pair_get(stats, key);
    const struct json_pair counts = pair_get(group, "counts");
    const struct number_pair sizes = numbers_at(stats, "records");
    /* Named classes are no tensor, so compare_tensors does not miss them. */
    if (comparison->split && group.before && !group.now &&
        !json_object_get(json_object_get(stats.before, "tensors"), key))
        both_have(comparison, false, true, "the labels");
    if (!group.now || !group.before)
        return;
    if (!json_is_array(counts.now) || !json_is_array(counts.before)) {
        not_compared(comparison, MEASURE_LABELS, "the %s%s, of which %s has too many to count", key,
                     key[strlen(key) - 1] == 's' ? "" : "s", run_name(!json_is_array(counts.now)));
        return;
    }
    struct distribution classes = {.measure = MEASURE_LABELS,
                                   .kind = is_mask ? "mask value" : "class",
                                   .unit = is_mask                     ? "pixels"
                                           : strcmp(key, "label") == 0 ? "records"
                                                                       : key,
                                   .sizes = sizes,
                                   .rare_sizes = sizes};
    if (!is_mask && json_array_size(names.now) >= max_u64(json_array_size(counts.now), 1) &&
        json_array_size(names.before) >= max_u64(json_array_size(counts.before), 1))
        add_named_classes(comparison, &classes, counts, names);
    else
        distribution_add_counts(&classes, counts);
    if (!comparison->split)
        compare_presence(comparison, &classes);
    distribution_add(
        &classes, (struct category){.name = "(ignored)", .counts = numbers_at(group, "ignored")});
    compare_shares(comparison, &classes);
}

static void compare_objects(const struct comparison *comparison, struct json_pair stats)
{
    const struct json_pair objects = pair_get(stats, "objects");
    const struct number_pair sizes = numbers_at(stats, "records");
    if (!objects.before || !both_have(comparison, objects.now, true, "the boxes"))
        return;
    struct distribution per_image = {MEASURE_LABELS, "the count of objects", "images",
                                     .sizes = sizes, .rare_sizes = sizes};
    distribution_add_counts(&per_image, pair_get(objects, "per_image"));
    compare_shares(comparison, &per_image);
    if (differing_conversion(comparison).of_shapes)
        return;
    struct distribution by_size = {MEASURE_LABELS, "size bin", "objects", .sizes = sizes,
                                   .rare_sizes = sizes};
    distribution_add_counts(&by_size, pair_get(objects, "by_size"));
    compare_shares(comparison, &by_size);
}

static void compare_group(const struct comparison *comparison, struct json_pair stats,
                          struct json_pair names)
{
    compare_tensors(comparison, stats);
    compare_classes(comparison, stats, names, "label");
    compare_classes(comparison, stats, names, "mask");
    compare_classes(comparison, stats, names, "labels");
    if (json_object_get(json_object_get(stats.before, "objects"), "counts"))
        compare_classes(comparison, stats, names, "objects");
    compare_objects(comparison, stats);
}

void compare_arrays(const struct comparison *comparison, struct json_pair stats)
{
    const struct conversion conversion = differing_conversion(comparison);
    const struct json_pair names = pair_get(stats, "class_names");
    const struct json_pair splits = pair_get(stats, "splits");
    note_small_sample(comparison,
                      divide_by(numbers_at(stats, "records"), records_per_observation(stats)));
    note_conversion(comparison, MEASURE_SCHEMA, "types", conversion.of_dtypes);
    note_conversion(comparison, MEASURE_SCHEMA, "shapes", conversion.of_shapes);
    note_conversion(comparison, MEASURE_CHANNELS, "values", conversion.of_values);
    compare_group(comparison, stats, names);

    /* Compare each split too, because a small one can drift without moving the totals. */
    struct comparison within = *comparison;
    json_t *one;
    if (json_object_size(splits.now) < 2 && json_object_size(splits.before) < 2)
        return;
    json_object_foreach ((json_t *)splits.before, within.split, one) {
        const struct json_pair split = pair_get(splits, within.split);
        if (smaller_of(numbers_at(split, "records")) > 0)
            compare_group(&within, split, names);
        else if (json_is_true(json_object_get(comparison->reports.before, "needs_all_splits")) &&
                 numbers_at(split, "records").before > 0)
            drifted(comparison, MEASURE_SCHEMA,
                    "the split %.60s is missing, which the baseline has", within.split);
        else
            not_compared(comparison, MEASURE_LABELS, "the split %.60s, which %s lacks",
                         within.split, run_name(numbers_at(split, "records").now <= 0));
    }
}
