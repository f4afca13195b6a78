#include "src/report/corrections.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/stats.h"

static bool is_ignored(const struct array_options *options, int64_t label)
{
    bool is_found = false;
    for (size_t i = 0; i < options->ignored.count; i++)
        is_found |= options->ignored.values[i] == label;
    return is_found;
}

/* A single rejected value far from the classes is probably a marker for "unknown". Rejected values
 * just above the last class are probably more classes. Otherwise the field holds no classes. */
static void correct_labels(const struct group_stats *total, const struct array_options *options,
                           struct correction *correction)
{
    struct buffer list = {0};
    histogram_list(&total->rejected_labels, &list);
    size_t count = 0;
    int64_t lowest = 0, highest = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct bin); i++) {
        const int64_t value = BUFFER_ITEMS(&list, struct bin)[i].value;
        if ((uint64_t)value < options->classes || is_ignored(options, value))
            continue;
        lowest = count++ ? lowest : value;
        highest = value;
    }
    buffer_free(&list);
    const bool continues_classes =
        options->classes && lowest > 0 && (uint64_t)highest - options->classes < 2 * count;
    if (continues_classes) {
        buffer_printf(&correction->words, " --classes %" PRId64, highest + 1);
        correction->withdrawn = "classes";
    } else if (count == 1 && total->labels.numbers.used == 1) {
        return; /* The two values are the classes, such as -1 and 1, and no option maps them. */
    } else if (count == 1) {
        buffer_printf(&correction->words, " --ignore-label %" PRId64, lowest);
    } else if (options->class_names) {
        correction->withdrawn = "class-names";
    } else if (options->classes) {
        correction->withdrawn = "classes";
    } else {
        buffer_print(&correction->words, " --label none");
        correction->withdrawn = "label";
    }
}

static void allow_nan(const struct group_stats *total, struct correction *correction)
{
    for (size_t i = 0; i < group_field_count(total); i++) {
        if (!group_field(total, i)->has_non_finite)
            continue;
        buffer_print(&correction->words, " --expect ");
        print_for_shell(&correction->words, group_field(total, i)->field.title);
        buffer_print(&correction->words, ":nan=allow");
    }
}

static void correct_arrays(const struct run *run, enum rule rule, struct correction *correction)
{
    const struct array_stats *stats = run->run_result.stats[family_index(&array_family)];
    const struct array_options *options = &run->job.options->arrays;
    struct group_stats total = {0};
    const bool has_total = stats && stats_total(stats, NULL, &total);
    if (has_total && rule == RULE_LABEL_RANGE)
        correct_labels(&total, options, correction);
    else if (has_total && (rule == RULE_NON_FINITE || rule == RULE_BLANK_CELL))
        allow_nan(&total, correction);
    else if (rule == RULE_SHAPE_MISMATCH && options->has_shape)
        correction->withdrawn = "shape";
    group_free(&total);
}

bool find_correction(const struct run *run, enum rule rule, struct correction *correction)
{
    const struct rule_choices *choices = &run->job.options->rules;
    if (rule == RULE_MOVE_MISSING)
        buffer_print(&correction->words, " --ignore move-missing");
    else if (rule == RULE_HANDICAP ||
             (rule == RULE_LABEL_CONFLICT && !run->job.options->whole.dedupe) ||
             (choices->deny_warnings && rule_info(rule)->severity == SEVERITY_WARNING))
        buffer_printf(&correction->words, " --warn %s", rule_info(rule)->name);
    else
        correct_arrays(run, rule, correction);
    return correction->words.size > 0 || correction->withdrawn;
}
