#include "src/results/run_result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "src/results/journal.h"

enum {
    MAX_NOTES = 20,
};

bool input_result_open(struct input_result *input_result, struct input *input,
                       const struct job *job, const struct format *target)
{
    input_result->input = input;
    input_result->target = target;
    input_result->policy = policy_for(&job->options->rules, input->format,
                                      input->reader ? input->reader->stored_options : NULL, target,
                                      input->reader && reader_has_positions(input->reader));
    input_result->stats = input->format ? calloc(1, input->format->family->stats->size) : NULL;
    const bool trims = target && target->write->game_cutter_size &&
                       input_result->policy.severity[RULE_GAME_SEQUENCE] == SEVERITY_ERROR;
    input_result->game_cutter = trims ? calloc(1, target->write->game_cutter_size) : NULL;
    return (input_result->stats || !input->format) && (input_result->game_cutter || !trims);
}

void input_result_free(struct input_result *input_result)
{
    results_clear(&input_result->results);
    if (input_result->stats)
        stats_free(input_result->input->format->family, input_result->stats);
    free(input_result->game_cutter);
    *input_result = (struct input_result){0};
}

void input_result_note_change(struct input_result *input_result, enum input_change change,
                              bool is_put_off)
{
    struct input *input = input_result->input;
    if (is_put_off) {
        results_clear(&input_result->results);
        scoped_findings_free(&input->scoped_findings);
        input->skipped = input->seems_data = true;
    }
    add_whole_finding(&input->scoped_findings, RULE_GROWING,
                      "the file %s while it was being read, so %s",
                      change == INPUT_GROWN ? "grew" : "changed",
                      is_put_off ? "it is left for the next run" : "its end was not read");
}

void run_result_take_scoped_findings(struct run_result *run_result, const struct job *job,
                                     struct results *results, struct buffer *scoped_findings,
                                     const enum severity *severities, struct finding place,
                                     struct buffer *lines)
{
    results_scoped_findings(results, scoped_findings, severities, &job->options->rules, &place,
                            lines);
    for (size_t i = 0; i < scoped_finding_count(scoped_findings) &&
                       strings_count(&run_result->scoped_findings) < MAX_NOTES;
         i++) {
        struct buffer text = {0};
        if (scoped_finding_at(scoped_findings, i)->kind == SCOPE_NOTE)
            buffer_print(&text, scoped_finding_at(scoped_findings, i)->message);
        add_note(&run_result->scoped_findings, &text);
    }
    scoped_findings_free(scoped_findings);
}

static void check_input(struct run_result *run_result, struct input_result *input_result,
                        const struct job *job)
{
    struct input *input = input_result->input;
    const struct family *family = input->format->family;
    family->stats->check_whole(
        &(struct whole_check){&job->dataset, input_result->stats, input_title(input).text,
                              run_result->stats[family_index(family)], &input->scoped_findings});

    if (input_result->target && input_result->target != input->format &&
        family->convert->describe_loss) {
        struct buffer loss = {0};
        family->convert->describe_loss(input_result->stats, input->fields, input_result->target,
                                       &loss);
        add_note(&run_result->losses, &loss);
    }
}

static bool add_stats(struct run_result *run_result, struct input_result *input_result,
                      const struct job *job)
{
    const bool has_stats = input_result->stats && !input_result->input->skipped;
    const size_t losses = strings_count(&run_result->losses);
    if (has_stats && !(run_result->keeps_journal && journal_defers(input_result)))
        check_input(run_result, input_result, job);
    const char *loss = strings_count(&run_result->losses) > losses
                           ? strings_get(&run_result->losses, losses)
                           : NULL;
    return (!run_result->keeps_journal || journal_add(run_result, input_result, job, loss)) &&
           (!has_stats || totals_add(run_result->stats, input_result->input->format->family,
                                     input_result->stats));
}

bool run_result_has_memory(const struct run_result *run_result)
{
    return !run_result->results.findings.failed && !run_result->notes.failed &&
           !run_result->losses.failed && !run_result->scoped_findings.failed;
}

bool run_result_add(struct run_result *run_result, struct input_result *input_result,
                    const struct job *job, struct buffer *lines)
{
    struct input *input = input_result->input;
    const struct counts *counts = &input_result->results.counts;
    run_result->skipped += input->skipped && !input->is_companion;
    const bool has_stats = add_stats(run_result, input_result, job);
    run_result_take_scoped_findings(run_result, job, &input_result->results,
                                    &input->scoped_findings, input_result->policy.severity,
                                    input_as_place(input), lines);

    if (input->skipped) {
        /* All that it can have is a remark on why. */
        input_result->results.counts.stored_bytes = 0;
        results_merge(&run_result->results, &input_result->results);
        return has_stats && run_result_has_memory(run_result);
    }

    input->records = counts->records;
    input->games = counts->games;
    input->bad = counts->bad;
    input->written = input_result->target ? good_records(counts) : 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (input_result->policy.severity[rule] > run_result->severity[rule])
            run_result->severity[rule] = input_result->policy.severity[rule];
    }
    hint_about_input(&run_result->hints, &run_result->notes, input, counts, input_result->stats);
    results_merge(&run_result->results, &input_result->results);
    return has_stats && run_result_has_memory(run_result);
}

json_t *run_result_stats_to_json(const struct run_result *run_result, const struct job *job,
                                 const char *split)
{
    json_t *stats = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (run_result->stats[i])
            json_put(&stats, all_families[i]->name,
                     all_families[i]->stats->to_json(run_result->stats[i], &job->dataset, split));
    }
    return stats;
}

void run_result_free(struct run_result *run_result)
{
    results_clear(&run_result->results);
    totals_free(run_result->stats);
    totals_free(run_result->journal.checked);
    json_decref(run_result->journal.entries);
    json_decref(run_result->journal.policies);
    json_decref(run_result->journal.part);
    strings_free(&run_result->notes);
    strings_free(&run_result->scoped_findings);
    strings_free(&run_result->losses);
    memset(run_result, 0, sizeof *run_result);
}
