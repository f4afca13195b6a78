/* Builds the JSON report of check, clean and convert. docs/reports.md describes it. */
#include "base/clock.h"
#include "src/report/report.h"
#include "src/results/dataset_json.h"

static json_t *inputs_to_json(const struct input_list *list)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        if (input->skipped)
            continue;
        json_t *entry =
            json_pack("{so ss? so so}", "path", json_from_bytes(input->path), "format",
                      input->format ? input->format->name : NULL, "records",
                      json_from_count(input->records), "bad", json_from_count(input->bad));
        if (input->games)
            json_put(&entry, "games", json_from_count(input->games));
        if (input_is_inside_path(input))
            json_put(&entry, "member", json_from_bytes(input->member));
        json_push(&inputs, entry);
    }
    return inputs;
}

static double to_microsecond(double seconds)
{
    return (double)(int64_t)(1e6 * seconds) / 1e6;
}

static json_t *run_details_to_json(const struct run *run)
{
    const struct job *job = &run->job;
    json_t *warnings = json_array();
    if (run->device.warning.message[0])
        json_push(&warnings, json_from_bytes(run->device.warning.message));
    const double cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - job->cpu_started;
    json_t *document =
        json_pack("{ss so ss ss si sf sf sf so}", "version", sv_version(), "options",
                  options_to_json(job->options, false), "device", run->device.used ? "cuda" : "cpu",
                  "simd", simd_name(job->simd), "threads", (int)job->threads, "seconds",
                  to_microsecond(clock_seconds() - job->started), "cpu_seconds",
                  to_microsecond(cpu_seconds), "serial_seconds",
                  to_microsecond(cpu_seconds - job->parallel_seconds - job->own_tasks.cpu_seconds),
                  "warnings", warnings);
    if (job->options->whole.resumes)
        json_put(&document, "resumed", json_from_count(run->resumed_records));
    return document;
}

static json_t *sides_to_json(const struct run *run)
{
    json_t *sides = json_object();
    for (size_t i = 0; i < run->job.options->whole.side_count; i++)
        json_put(&sides, run->job.options->whole.sides[i].name.text,
                 json_from_count(run->outputs.destination.side_records[i]));
    return sides;
}

static json_t *run_to_json(const struct run *run, sv_status status)
{
    const struct run_result *run_result = &run->run_result;
    const struct counts *counts = &run_result->results.counts;
    const bool wrote = status == SV_PASS && run->outputs.has_destination;

    json_t *document = report_document(status);
    if (status == SV_FAIL)
        json_put(&document, "reason", json_string(run_result->failure));
    if (status != SV_ERROR)
        json_put(&document, "dataset", dataset_to_json(run_result, &run->inputs, &run->job));
    json_put(&document, "records", json_from_count(counts->records));
    json_put(&document, "games", json_from_count(counts->games));
    json_put(&document, "bad", json_from_count(counts->bad));
    json_put(&document, "warned", json_from_count(counts->warned));
    json_put(&document, "filtered", json_from_count(counts->filtered));
    json_put(&document, "written", json_from_count(wrote ? good_records(counts) : 0));
    if (wrote && run->job.options->whole.side_count)
        json_put(&document, "split", sides_to_json(run));
    json_put(&document, "skipped", json_from_count(run_result->skipped));
    json_put(&document, "unread", unread_to_json(&run->inputs.description));
    json_put(&document, "lost_bytes", json_from_count(counts->lost_bytes));
    json_put(&document, "rules", rules_to_json(counts));
    json_put(&document, "inputs", status == SV_ERROR ? json_array() : inputs_to_json(&run->inputs));
    json_put(&document, "findings", findings_to_json(&run_result->results, LISTED_FINDINGS));
    json_put(&document, "notes", json_from_strings(&run_result->notes));
    json_put(&document, "stats", run_result_stats_to_json(run_result, &run->job, NULL));
    if (status != SV_ERROR && run_result->journal.part)
        json_put(&document, "part", json_incref(run_result->journal.part));
    json_put(&document, "run", run_details_to_json(run));
    return document;
}

sv_report *report_run(const struct run *run, sv_status status)
{
    if (status == SV_ERROR)
        return report_error(run_to_json(run, status), run->job.error.message);
    struct buffer text = {0};
    json_t *document = run_to_json(run, status);
    print_run(&text, run, document, status);
    sv_report *report = report_new(status, document, &text);
    report_add_examples(report, findings_to_json(&run->run_result.results, SIZE_MAX));
    return report;
}
