#include "src/baseline/drift.h"

#include "formats/registry.h"
#include "kernels/outcomes.h"
#include "src/options/config.h"
#include "src/results/results.h"

#define MAX_BASELINE (256 * MIB)
#define ADVICE "`shardvet check GOOD_DATA --json > FILE` makes one"

/* Each damage_in_* function returns the key of the first damaged member, or NULL. */

static bool is_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool is_number(const json_t *value)
{
    return json_is_number(value) || json_is_null(value);
}

static bool is_string(const json_t *value)
{
    return json_is_string(value);
}

static bool is_list_of(const json_t *list, bool (*fits)(const json_t *))
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!fits(json_array_get(list, i)))
            return false;
    }
    return json_is_array(list);
}

static bool is_object_of(const json_t *object, bool (*fits)(const json_t *))
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!fits(value))
            return false;
    }
    return json_is_object(object);
}

static bool is_score(json_t *score)
{
    json_int_t start = 0;
    json_int_t width = 0;
    json_t *counts = NULL;
    const json_t *correlation = json_object_get(score, "correlation");
    return json_unpack(score, "{sF s{sI sI so}}", "std", &(double){0}, "histogram", "start", &start,
                       "width", &width, "counts", &counts) == 0 &&
           start == INT16_MIN && width == SCORE_BIN_WIDTH && is_list_of(counts, is_count) &&
           json_array_size(counts) == SCORE_BINS && (!correlation || json_is_number(correlation));
}

static bool is_tensor(const json_t *tensor)
{
    static const char *const moments[] = {"min", "max", "std"};
    const json_t *shape = json_object_get(tensor, "shape");
    const json_t *means = json_object_get(tensor, "channel_mean");
    const json_t *deviations = json_object_get(tensor, "channel_std");
    const json_t *mean = json_object_get(tensor, "mean");
    bool has_values = is_number(mean) && is_list_of(means, is_number) &&
                      is_list_of(deviations, is_number) &&
                      json_array_size(means) == json_array_size(deviations);
    for (size_t i = 0; i < COUNT_OF(moments); i++)
        has_values &= is_number(json_object_get(tensor, moments[i]));
    return is_string(json_object_get(tensor, "dtype")) &&
           is_count(json_object_get(tensor, "records")) &&
           (json_is_null(shape) || is_list_of(shape, is_count)) && (!mean || has_values);
}

static const char *damage_in_counts(const json_t *stats)
{
    static const char *const keys[] = {"label", "mask"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *group = json_object_get(stats, keys[i]);
        const json_t *counts = json_object_get(group, "counts");
        if (group && !json_is_null(counts) && !is_list_of(counts, is_count))
            return keys[i];
    }
    return is_count(json_object_get(stats, "records")) ? NULL : "records";
}

static bool is_split(const json_t *split)
{
    return is_object_of(json_object_get(split, "tensors"), is_tensor) && !damage_in_counts(split);
}

static const char *damage_in_arrays(const json_t *stats)
{
    const json_t *names = json_object_get(stats, "class_names");
    const json_t *splits = json_object_get(stats, "splits");
    if (!is_object_of(json_object_get(stats, "tensors"), is_tensor))
        return "tensors";
    if (names && !is_list_of(names, is_string))
        return "class_names";
    return splits && !is_object_of(splits, is_split) ? "splits" : damage_in_counts(stats);
}

static const char *damage_in_games(const json_t *stats)
{
    json_t *score = json_object_get(stats, "score");
    const json_t *winner = json_object_get(stats, "winner");
    if (!is_object_of(json_object_get(stats, "result"), is_count))
        return "result";
    if (winner && !is_object_of(winner, is_count))
        return "winner";
    return json_is_null(score) || is_score(score) ? damage_in_counts(stats) : "score";
}

static bool check_stats(const json_t *all, struct error *err)
{
    bool has_records = false;
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const char *name = all_families[i]->name;
        const json_t *stats = json_object_get(all, name);
        if (!stats)
            continue;
        const char *damaged =
            strcmp(name, "arrays") == 0 ? damage_in_arrays(stats) : damage_in_games(stats);
        if (damaged)
            return fail(err, "stats.%s.%s is damaged or missing", name, damaged);
        has_records |= json_integer_value(json_object_get(stats, "records")) > 0;
    }
    return has_records || fail(err, "it describes no good record");
}

static bool check_report(const json_t *report, struct error *err)
{
    const json_t *schema = json_object_get(report, "schema");
    const char *verdict = json_string_value(json_object_get(report, "verdict"));
    if (is_count(schema) && json_integer_value(schema) > REPORT_SCHEMA)
        return fail(err, "it is from a later release of shardvet");
    if (verdict && strcmp(verdict, "error") == 0)
        return fail(err, "it is the report of a run that ended in an error; " ADVICE);
    if (json_object_get(report, "part"))
        return fail(
            err, "it is the report of one part of a dataset; use the report of `shardvet merge`");
    if (!is_count(schema) || !verdict || !is_count(json_object_get(report, "records")) ||
        !json_is_object(json_object_get(report, "rules")) ||
        !json_is_object(json_object_get(report, "stats")))
        return fail(err, "it must be a report of check, clean or convert; " ADVICE);
    return check_stats(json_object_get(report, "stats"), err);
}

bool baseline_read(const char *path, json_t **baseline, struct error *err)
{
    struct buffer text = {0};
    json_error_t problem;
    const bool is_read = read_saved_text(path, MAX_BASELINE, &text, err);
    *baseline = is_read ? json_loads(buffer_text(&text), 0, &problem) : NULL;
    buffer_free(&text);
    if (is_read && !*baseline)
        return fail(err, "line %d: it is not JSON (%s); " ADVICE, problem.line, problem.text);
    return is_read && check_report(*baseline, err);
}
