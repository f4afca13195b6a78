#include "src/baseline/gate.h"

#include <stdio.h>

#include "base/text.h"
#include "src/baseline/baseline.h"
#include "src/baseline/drift.h"

bool gate_prepare(struct job *job, struct error *err)
{
    const char *path = job->options->ci.baseline;
    struct error problem;
    return !path || baseline_read(path, &job->baseline, &problem) ||
           fail(err, "--baseline %.200s: %s", path, problem.message);
}

/* As much of the report as drift_measure reads. */
static json_t *report_so_far(const struct ledger *ledger, const struct job *job)
{
    const struct counts *counts = &ledger->tally.counts;
    const uint64_t written = job->command & WRITING_COMMANDS ? good_records(counts) : 0;
    return json_pack("{so so so so so s{so}}", "records", json_from_count(counts->records), "games",
                     json_from_count(counts->games), "written", json_from_count(written), "rules",
                     rules_to_json(counts), "stats", ledger_stats_to_json(ledger, job, NULL), "run",
                     "options", options_to_json(job->options, false));
}

static void add_failure(struct ledger *ledger, struct buffer *reason)
{
    const size_t used = strlen(ledger->failure);
    if (reason->size > 0)
        snprintf(ledger->failure + used, sizeof ledger->failure - used, "%s%s", used ? "; " : "",
                 buffer_text(reason));
    ledger->remarks.failed |= reason->failed;
    buffer_free(reason);
}

/* The reason names the measures too, as a report may have no room left for their findings. */
static void take_drift(struct ledger *ledger, const struct job *job, struct drift *drift,
                       struct buffer *lines)
{
    struct buffer remarks = {0};
    struct buffer reason = {0};
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (drift->messages[measure].size == 0)
            continue;
        remark_whole(&remarks, RULE_DRIFT, "%s", buffer_text(&drift->messages[measure]));
        if (ledger->severity[RULE_DRIFT] == SEVERITY_ERROR)
            buffer_printf(&reason, "%s%s",
                          reason.size ? ", " : "the data has drifted from the baseline in its ",
                          measure_name(measure));
    }
    tally_remarks(&ledger->tally, &remarks, ledger->severity, &job->options->rules,
                  &(struct finding){.path = job->arguments[0]}, lines);
    remarks_free(&remarks);
    add_failure(ledger, &reason);
    for (size_t i = 0; i < strings_count(&drift->notes); i++)
        strings_add(&ledger->remarks, strings_get(&drift->notes, i));
    ledger->remarks.failed |= drift->notes.failed;
}

static void compare(struct ledger *ledger, const struct job *job, struct buffer *lines)
{
    if (good_records(&ledger->tally.counts) == 0) {
        strings_add(&ledger->remarks, "There was no good record to compare with the baseline.");
        return;
    }
    if (ledger->severity[RULE_DRIFT] == SEVERITY_OFF)
        return;
    if (strcmp(json_string_value(json_object_get(job->baseline, "verdict")), "pass") != 0)
        strings_add(&ledger->remarks, "The baseline is the report of a run that failed.");
    struct drift drift = {0};
    json_t *report = report_so_far(ledger, job);
    if (report)
        drift_measure(&drift, report, job->baseline, &job->options->ci.thresholds);
    drift.notes.failed |= !report;
    take_drift(ledger, job, &drift, lines);
    drift_free(&drift);
    json_decref(report);
}

void gate_conclude(struct ledger *ledger, const struct job *job, struct buffer *lines)
{
    const uint64_t good = good_records(&ledger->tally.counts);
    const uint64_t least = job->options->ci.min_records;
    struct buffer reason = {0};
    if (good < least)
        buffer_printf(&reason, "--min-records asks for %s good record%s, and the data has %s",
                      grouped(least).text, plural(least), grouped(good).text);
    add_failure(ledger, &reason);
    if (job->baseline)
        compare(ledger, job, lines);
    else if (json_object_get(job->options->given, "drift"))
        strings_add(&ledger->remarks, "--drift did nothing, as there is no --baseline.");
}
