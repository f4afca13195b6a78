/* Writes the text report of check, clean and convert: the verdict, then the findings by rule. */
#include <inttypes.h>

#include "base/text.h"
#include "src/report/report.h"
#include "src/results/dataset_json.h"
#include "src/results/verdict_text.h"

void print_rule_and_message(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s%s[%s]" PLAIN ": ", finding->severity == SEVERITY_ERROR ? RED : YELLOW,
                  severity_name(finding->severity), rule_info(finding->rule)->name);
    print_for_terminal(out, finding->message);
    buffer_print(out, "\n");
}

void print_place(struct buffer *out, const struct finding *finding)
{
    print_for_terminal(out, display_path(finding->path));
    if (finding->member && !text_ends_with(finding->path, finding->member)) {
        buffer_print(out, ": ");
        print_for_terminal(out, finding->member);
    }
    if (finding->record != NO_RECORD)
        buffer_printf(out, ": %s%srecord %" PRIu64, finding->split ? finding->split : "",
                      finding->split ? " " : "", finding->record);
    if (finding->ply)
        buffer_printf(out, ", game %" PRIu64 ", ply %" PRIu64, finding->game, finding->ply);
    /* A table's messages name the line themselves. */
    if (finding->line && !(finding->message && text_starts_with(finding->message, "line ")))
        buffer_printf(out, " (line %" PRIu64 ")", finding->line);
    else if (finding->offset != NO_OFFSET)
        buffer_printf(out, " (byte %" PRIu64 ")", finding->offset);
}

static void print_outputs(struct buffer *out, const struct job *job,
                          const struct destination *destination)
{
    const struct dataset_options *options = &job->options->whole;
    const bool has_files = destination->side_names.size > 0;
    if (!has_files)
        print_for_terminal(out, job->output);
    for (size_t i = 0; i < options->side_count; i++) {
        buffer_print(out, i > 0 ? ", " : has_files ? "" : ": ");
        print_for_terminal(out, has_files ? strings_get(&destination->side_names, i)
                                          : options->sides[i].name.text);
        buffer_printf(out, " (%s)", grouped(destination->side_records[i]).text);
    }
}

/* A mistyped extension in OUT makes a folder, so the verdict says what kind of output it was. */
static void print_kind_of_output(struct buffer *out, const struct job *job, const struct plan *plan)
{
    if (plan->kind == TO_SHARDS)
        buffer_print(out, ", as shards");
    else if (plan->kind == TO_MIRROR && !text_ends_with(job->output, "/"))
        buffer_print(out, ", a folder");
}

static void print_verdict(struct buffer *out, const struct run *run, sv_status status)
{
    const struct counts *counts = &run->run_result.results.counts;
    const bool writes = run->outputs.has_destination;
    buffer_print(out, job_is_part(&run->job) ? BOLD "PART" PLAIN ": "
                      : status == SV_PASS    ? GREEN "PASS" PLAIN ": "
                                             : RED "FAIL" PLAIN ": ");
    if (status == SV_PASS && writes) {
        buffer_printf(out, "wrote %s of %s record%s to ", grouped(good_records(counts)).text,
                      grouped(counts->records).text, plural(counts->records));
        print_outputs(out, &run->job, &run->outputs.destination);
        print_kind_of_output(out, &run->job, &run->outputs.destination.plan);
        buffer_print(out, ".");
        if (counts->bad > 0)
            buffer_printf(out, " Dropped %s bad record%s.", grouped(counts->bad).text,
                          plural(counts->bad));
        buffer_print(out, "\n");
        if (run->job.options->whole.resumes)
            buffer_printf(out, "Resumed with %s record%s already written.\n",
                          grouped(run->resumed_records).text, plural(run->resumed_records));
        return;
    }
    print_verdict_text(out, run->run_result.failure, counts->bad, counts->records);
    buffer_print(out, writes ? ". Nothing was written.\n" : ".\n");
}

static void print_inputs(struct buffer *out, const struct input_list *inputs)
{
    const char *lead = "Read ";
    if (input_count(inputs) == 1 && input_at(inputs, 0)->memory) {
        buffer_print(out, "Read arrays in memory.");
        return;
    }
    for (const struct format *const *format = all_formats;; format++) {
        uint64_t count = 0;
        for (size_t i = 0; i < input_count(inputs); i++)
            count += input_at(inputs, i)->format == *format && !input_at(inputs, i)->skipped;
        if (count > 0) {
            buffer_printf(out, "%s%s input%s %s%s", lead, grouped(count).text, plural(count),
                          *format ? "as " : "that could not be read",
                          *format ? (*format)->name : "");
            lead = ", ";
        }
        if (!*format)
            break;
    }
    buffer_print(out, *lead == ',' ? "." : "Read no input.");
}

static void print_count(struct buffer *out, const char *label, uint64_t count, const char *unit)
{
    if (count > 0)
        buffer_printf(out, " %s: %s %s%s.", label, grouped(count).text, unit, plural(count));
}

static void print_summary(struct buffer *out, const struct run *run)
{
    const struct counts *counts = &run->run_result.results.counts;
    print_inputs(out, &run->inputs);
    print_count(out, "In all", counts->games, "game");
    print_count(out, "Skipped", run->run_result.skipped, "file");
    print_count(out, "With warnings", counts->warned, "record");
    print_count(out, "Filtered out", counts->filtered, "record");
    print_count(out, "Lost", counts->lost_bytes, "byte");
    buffer_print(out, "\n");
}

static void print_dataset(struct buffer *out, const json_t *report)
{
    const int title_width = 14;
    struct buffer rows = {0}, safe = {0};
    describe_dataset(&rows, report);
    for (size_t i = 0; i + 1 < strings_count(&rows); i += 2) {
        safe.size = 0;
        print_for_terminal(&safe, strings_get(&rows, i + 1));
        buffer_printf(out, "  %-*s", title_width, strings_get(&rows, i));
        print_wrapped(out, buffer_text(&safe), 2 + title_width);
    }
    out->failed |= rows.failed || safe.failed;
    strings_free(&rows);
    buffer_free(&safe);
}

static void print_rule(struct buffer *out, const struct results *results, enum rule rule,
                       enum severity severity)
{
    const uint64_t count = results->counts.rules[rule].findings[severity];
    if (count == 0)
        return;
    buffer_printf(out, "\n" BOLD "%s" PLAIN ", %s %s%s. %s\n", rule_info(rule)->name,
                  grouped(count).text, severity_name(severity), plural(count),
                  rule_info(rule)->summary);
    /* Each drift finding is about a different measure, so all of them are shown. */
    const uint64_t limit = rule == RULE_DRIFT ? MEASURES : EXAMPLES_PER_RULE;
    uint64_t shown = 0;
    for (size_t i = 0; i < results->kept && shown < limit; i++) {
        const struct finding *finding = results_finding(results, i);
        if (finding->rule == rule && finding->severity == severity) {
            buffer_print(out, "  ");
            print_place(out, finding);
            buffer_print(out, ": ");
            print_rule_and_message(out, finding);
            shown++;
        }
    }
    if (count > shown)
        buffer_printf(out, "  and %s more\n", grouped(count - shown).text);
}

static void print_note(struct buffer *out, const char *note)
{
    static const char label[] = "Note:";
    struct buffer safe = {0};
    print_for_terminal(&safe, note);
    buffer_printf(out, "\n" BOLD "%s" PLAIN " ", label);
    print_wrapped(out, buffer_text(&safe), strlen(label) + 1);
    buffer_free(&safe);
}

void print_run(struct buffer *out, const struct run *run, const json_t *report, sv_status status)
{
    print_verdict(out, run, status);
    print_summary(out, run);
    print_dataset(out, report);
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_OFF; severity--) {
        for (enum rule rule = 0; rule < RULE_COUNT; rule++)
            print_rule(out, &run->run_result.results, rule, severity);
    }
    for (size_t i = 0; i < strings_count(&run->run_result.notes); i++)
        print_note(out, strings_get(&run->run_result.notes, i));
    print_next_steps(out, run);
}
