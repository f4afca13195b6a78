/* Prints the commands that a report suggests under "Next:", quoted so that they can be pasted. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/stats.h"
#include "src/output/guard.h"
#include "src/report/report.h"

enum {
    /* A suggested command repeats these options, so that it reads the same data the same way. */
    REPEATED_OPTIONS =
        OPTION_AFFECTS_READING | OPTION_CHOOSES_FILES | OPTION_COMPARES | OPTION_FILTERS,
    MAX_SUGGESTED_PERCENT = 50,
    MIN_ERRORS_FOR_CORRECTION =
        4, /* Fewer errors than this are no sign that the data was misread. */
};

/* Options for the case that one rule rejects many records because they are misread. */
struct correction {
    struct buffer words;   /* The options to add, each after a space and shell-quoted. */
    const char *withdrawn; /* The name of an option to remove, or NULL. */
};

static void print_path_word(struct buffer *out, const char *path)
{
    buffer_print(out, path[0] == '-' && path[1] ? " ./" : " ");
    print_for_shell(out, path);
}

/* A value that starts with two dashes would be taken for another option. */
static void print_option(struct buffer *out, const char *name, const char *value, bool needs_equals)
{
    buffer_printf(out, " --%s%s", name,
                  !value                                          ? ""
                  : needs_equals || text_starts_with(value, "--") ? "="
                                                                  : " ");
    if (value)
        print_for_shell(out, value);
}

/* `withdrawn` names an option to leave out, or is NULL. */
static void print_options(struct buffer *out, const struct job *job, unsigned traits,
                          const char *withdrawn)
{
    json_t *options = options_to_json(job->options, true);
    const char *name;
    json_t *given;
    if (withdrawn)
        json_object_del(options, withdrawn);
    json_object_foreach (options, name, given) {
        const size_t count = json_is_array(given) ? json_array_size(given) : 1;
        const struct option_info *option = library_option_named(name);
        for (size_t i = 0; i < count && option->traits & traits; i++)
            print_option(out, name,
                         json_string_value(json_is_array(given) ? json_array_get(given, i) : given),
                         !option->placeholder);
    }
    json_decref(options);
}

static void print_arguments(struct buffer *out, const struct job *job)
{
    const size_t max_arguments = 4;
    for (size_t i = 0; i < job->argument_count && job->argument_count <= max_arguments; i++)
        print_path_word(out, job->arguments[i]);
    buffer_print(out, job->argument_count > max_arguments ? " INPUT..." : "");
}

/* If an input consists of many files, `show` must be given the whole input, because the number
 * and the class of a record depend on the other files. */
static void suggest_show(struct buffer *out, const struct run *run, const struct finding *finding)
{
    const struct input *input = finding->input;
    const bool is_inside = input_is_inside_path(input) || (input->member && input->companions.size);
    struct buffer member = {0};
    buffer_printf(&member, "%s%s%s", is_inside ? input->name : "",
                  is_inside && finding->split ? "/" : "", finding->split ? finding->split : "");
    buffer_print(out, "  shardvet show");
    print_path_word(out, is_inside ? input->argument : input->path);
    if (member.size > 0)
        print_option(out, "member", buffer_text(&member), false);
    buffer_free(&member);
    buffer_printf(out, " --record %" PRIu64, finding->record);
    print_options(out, &run->job,
                  OPTION_AFFECTS_READING | (input->bundle ? OPTION_CHOOSES_FILES : 0), NULL);
    buffer_print(out, "\n");
}

static bool lies_outside_inputs(const char *name, const struct job *job)
{
    struct staging place = {0};
    struct error ignored;
    const bool outside =
        staging_locate(&place, name, &ignored) && guard_input_folders(&place, job, &ignored);
    staging_end(&place);
    return outside;
}

static bool mixes_shards_and_files(const struct input_list *inputs)
{
    bool has_shards = false;
    bool has_files = false;
    for (size_t i = 0; i < input_count(inputs); i++) {
        has_shards |= input_at(inputs, i)->is_shards;
        has_files |= !input_at(inputs, i)->is_shards && !input_at(inputs, i)->skipped;
    }
    return has_shards && has_files;
}

/* The suggestion raises --max-bad only as far as the bad records need. */
static void suggest_clean(struct buffer *out, const struct run *run, double percent)
{
    const struct job *job = &run->job;
    const struct input *first = input_at(&run->inputs, 0);
    const bool one_file = input_count(&run->inputs) == 1 && !first->member && !first->is_shards &&
                          !input_has_many_files(first) && first->format &&
                          first->format->extensions[0];
    buffer_print(out,
                 mixes_shards_and_files(&run->inputs) ? "  shardvet convert" : "  shardvet clean");
    print_arguments(out, job);
    if (one_file)
        buffer_printf(out, " -o cleaned%s", first->format->extensions[0]);
    else
        buffer_print(out, lies_outside_inputs("cleaned", job)      ? " -o cleaned/"
                          : lies_outside_inputs("../cleaned", job) ? " -o ../cleaned/"
                                                                   : " -o OUT/");
    print_options(out, job, REPEATED_OPTIONS, NULL);
    if (percent > DEFAULT_WRITING_PERCENT)
        buffer_printf(out, " --max-bad %d%%", (int)ceil(percent));
    buffer_print(out, "\n");
}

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

/* Returns false if no option is known for the rule. The caller frees `words` either way. */
static bool find_correction(const struct run *run, enum rule rule, struct correction *correction)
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

/* If one rule rejects more than `clean` would drop by default, the records may be valid and merely
 * misread. Returns whether it printed a command that reads them differently. */
static bool suggest_correction(struct buffer *out, const struct run *run)
{
    const struct counts *counts = &run->run_result.results.counts;
    enum rule top = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        top = counts->rules[rule].findings[SEVERITY_ERROR] >
                      counts->rules[top].findings[SEVERITY_ERROR]
                  ? rule
                  : top;
    const uint64_t errors = counts->rules[top].findings[SEVERITY_ERROR];
    struct correction correction = {0};
    const bool is_found = errors >= MIN_ERRORS_FOR_CORRECTION &&
                          100 * errors > DEFAULT_WRITING_PERCENT * counts->records &&
                          find_correction(run, top, &correction);
    if (is_found) {
        buffer_print(out, "  shardvet check");
        print_arguments(out, &run->job);
        print_options(out, &run->job, REPEATED_OPTIONS, correction.withdrawn);
        buffer_printf(out, "%s\n", buffer_text(&correction.words));
    }
    buffer_free(&correction.words);
    return is_found;
}

/* True if an input has a name that the shell made for <(command), which cannot be used again. */
static bool has_temporary_name(const struct input_list *inputs)
{
    size_t i = 0;
    while (i < input_count(inputs) && !text_starts_with(input_at(inputs, i)->path, "/dev/fd/"))
        i++;
    return i < input_count(inputs);
}

void print_next_steps(struct buffer *out, const struct run *run)
{
    const struct results *results = &run->run_result.results;
    const struct finding *worst = NULL;
    for (size_t i = 0; i < results->kept; i++) {
        if (!worst || results_finding(results, i)->severity > worst->severity)
            worst = results_finding(results, i);
    }
    if (!worst)
        return;
    buffer_printf(out, "\n" BOLD "Next:" PLAIN "\n  shardvet explain %s\n",
                  rule_info(worst->rule)->name);
    if (run->job.memory || has_temporary_name(&run->inputs))
        return;
    if (worst->record != NO_RECORD && worst->rule >= FIRST_CONTENT_RULE)
        suggest_show(out, run, worst);
    if (suggest_correction(out, run))
        return;
    /* Do not suggest `clean` if it would drop most of the data, or if a note says that the data
     * may have been misread. */
    const double percent = 100 * bad_share(&results->counts, true);
    if (!run->outputs.has_destination && results->counts.bad > 0 &&
        good_records(&results->counts) > 0 && !results->counts.dataset_errors &&
        !run->run_result.has_hint && percent <= MAX_SUGGESTED_PERCENT)
        suggest_clean(out, run, percent);
}
