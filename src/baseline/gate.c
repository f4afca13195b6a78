#include "src/baseline/gate.h"

#include <stdio.h>

#include "base/text.h"
#include "src/baseline/drift.h"

bool gate_prepare(struct job *job, struct error *err)
{
    const char *path = job->options->ci.baseline;
    struct error problem;
    return !path || baseline_read(path, &job->baseline, &problem) ||
           fail(err, "--baseline %.200s: %s", path, problem.message);
}

/* Builds those fields of the JSON report that drift_measure reads. */
static json_t *report_so_far(const struct run_result *run_result, const struct job *job)
{
    const struct counts *counts = &run_result->results.counts;
    const uint64_t written = job->command & WRITING_COMMANDS ? good_records(counts) : 0;
    return json_pack("{so so so so so s{so}}", "records", json_from_count(counts->records), "games",
                     json_from_count(counts->games), "written", json_from_count(written), "rules",
                     rules_to_json(counts), "stats",
                     run_result_stats_to_json(run_result, job, NULL), "run", "options",
                     options_to_json(job->options, false));
}

void gate_add_failure(struct run_result *run_result, struct buffer *reason)
{
    const size_t used = strlen(run_result->failure);
    if (reason->size > 0)
        snprintf(run_result->failure + used, sizeof run_result->failure - used, "%s%s",
                 used ? "; " : "", buffer_text(reason));
    run_result->later_notes.failed |= reason->failed;
    buffer_free(reason);
}

/* The reason names the measures that drifted, because a report lists only its first findings. */
static void print_drift_reason(struct buffer *out, const struct drift *drift)
{
    enum measure drifted[MEASURES];
    size_t count = 0;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (drift->messages[measure].size > 0)
            drifted[count++] = measure;
    }
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s",
                      i == 0          ? "the "
                      : i + 1 < count ? ", "
                                      : " and ",
                      measure_name(drifted[i]));
    if (count > 0)
        buffer_printf(out, " %s drifted from the baseline",
                      count > 1 || text_ends_with(measure_name(drifted[0]), "s") ? "have" : "has");
}

/* Turns the comparison's messages into findings, notes and a reason for failing. */
static void report_drift(struct run_result *run_result, const struct job *job, struct drift *drift,
                         struct buffer *lines)
{
    struct buffer notices = {0};
    struct buffer reason = {0};
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (drift->messages[measure].size > 0)
            add_whole_finding(&notices, RULE_DRIFT, "%s", buffer_text(&drift->messages[measure]));
    }
    if (run_result->severity[RULE_DRIFT] == SEVERITY_ERROR)
        print_drift_reason(&reason, drift);
    results_add_notices(&run_result->results, &notices, run_result->severity, &job->options->rules,
                        &(struct finding){.path = job->arguments[0]}, lines);
    notices_free(&notices);
    gate_add_failure(run_result, &reason);
    for (size_t i = 0; i < strings_count(&drift->notes); i++)
        strings_add(&run_result->later_notes, strings_get(&drift->notes, i));
    run_result->later_notes.failed |= drift->notes.failed;
}

static void compare(struct run_result *run_result, const struct job *job, struct buffer *lines)
{
    if (good_records(&run_result->results.counts) == 0) {
        strings_add(&run_result->later_notes,
                    "There was no good record to compare with the baseline.");
        return;
    }
    if (run_result->severity[RULE_DRIFT] == SEVERITY_OFF)
        return;
    if (strcmp(json_string_value(json_object_get(job->baseline, "verdict")), "pass") != 0)
        strings_add(&run_result->later_notes, "The baseline is the report of a run that failed.");
    struct drift drift = {0};
    run_result->is_compared = true;
    json_t *report = report_so_far(run_result, job);
    if (report)
        drift_measure(&drift, report, job->baseline, &job->options->ci.thresholds);
    drift.notes.failed |= !report;
    report_drift(run_result, job, &drift, lines);
    drift_free(&drift);
    json_decref(report);
}

void gate_conclude(struct run_result *run_result, const struct job *job, struct buffer *lines)
{
    const uint64_t good = good_records(&run_result->results.counts);
    const uint64_t required = job->options->ci.min_records;
    struct buffer reason = {0};
    uint64_t samples = good;
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const struct stats_ops *ops = all_families[i]->stats;
        if (run_result->stats[i] && ops->count_non_samples)
            samples -= min_u64(samples, ops->count_non_samples(run_result->stats[i]));
    }
    if (samples < good && samples < required)
        buffer_printf(
            &reason,
            "%s of the %s good records are training samples, and --min-records asks for %s",
            grouped(samples).text, grouped(good).text, grouped(required).text);
    else if (good < required)
        buffer_printf(&reason, "the data has %s good record%s, and --min-records asks for %s",
                      grouped(good).text, plural(good), grouped(required).text);
    gate_add_failure(run_result, &reason);
    if (job->baseline)
        compare(run_result, job, lines);
    else if (json_object_get(job->options->given, "drift"))
        strings_add(&run_result->later_notes, "--drift did nothing, as there is no --baseline.");
}
