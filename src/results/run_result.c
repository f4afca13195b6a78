#include "src/results/run_result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "src/results/journal.h"

enum {
    MAX_NOTES = 20,
};

bool input_result_open(struct input_result *result, struct input *input, const struct job *job,
                       const struct format *target)
{
    result->input = input;
    result->target = target;
    result->policy = policy_for(&job->options->rules, input->format,
                                input->reader ? input->reader->stored_options : NULL, target,
                                input->reader && reader_has_positions(input->reader));
    result->stats = input->format ? calloc(1, input->format->family->stats->size) : NULL;
    const bool trims = target && target->write->game_cutter_size &&
                       result->policy.severity[RULE_GAME_SEQUENCE] == SEVERITY_ERROR;
    result->game_cutter = trims ? calloc(1, target->write->game_cutter_size) : NULL;
    return (result->stats || !input->format) && (result->game_cutter || !trims);
}

void input_result_free(struct input_result *result)
{
    results_clear(&result->results);
    if (result->stats)
        stats_free(result->input->format->family, result->stats);
    free(result->game_cutter);
    *result = (struct input_result){0};
}

void input_result_note_change(struct input_result *result, enum input_change change,
                              bool is_deferred)
{
    struct input *input = result->input;
    if (is_deferred) {
        results_clear(&result->results);
        notices_free(&input->notices);
        input->skipped = input->seems_data = true;
    }
    add_whole_finding(&input->notices, RULE_GROWING, "the file %s while it was being read, so %s",
                      change == INPUT_GROWN ? "grew" : "changed",
                      is_deferred ? "it is left for the next run" : "its end was not read");
}

void run_result_take_notices(struct run_result *total, const struct job *job,
                             struct results *results, struct buffer *notices,
                             const enum severity *severities, struct finding place,
                             struct buffer *lines)
{
    results_add_notices(results, notices, severities, &job->options->rules, &place, lines);
    for (size_t i = 0; i < notice_count(notices) && strings_count(&total->later_notes) < MAX_NOTES;
         i++) {
        struct buffer text = {0};
        if (notice_at(notices, i)->kind == SCOPE_NOTE)
            buffer_print(&text, notice_at(notices, i)->message);
        append_note(&total->later_notes, &text);
    }
    notices_free(notices);
}

static void check_input(struct run_result *total, struct input_result *result,
                        const struct job *job)
{
    struct input *input = result->input;
    const struct family *family = input->format->family;
    family->stats->check_whole(&(struct whole_check){.dataset = &job->dataset,
                                                     .stats = result->stats,
                                                     .origin = input_title(input).text,
                                                     .earlier = total->stats[family_index(family)],
                                                     .notices = &input->notices});

    const bool is_rewritten = input->format->traits.has_objects && converts_formats(&job->dataset);
    if (result->target && (result->target != input->format || is_rewritten) &&
        family->convert->describe_loss) {
        struct buffer loss = {0};
        family->convert->describe_loss(result->stats, input->fields, result->target, &loss);
        append_note(&total->losses, &loss);
    }
}

static bool add_stats(struct run_result *total, struct input_result *result, const struct job *job)
{
    const bool has_stats = result->stats && !result->input->skipped;
    const size_t losses = strings_count(&total->losses);
    if (has_stats && !(total->keeps_journal && journal_defers(result)))
        check_input(total, result, job);
    const char *loss =
        strings_count(&total->losses) > losses ? strings_get(&total->losses, losses) : NULL;
    return (!total->keeps_journal || journal_add(total, result, job, loss)) &&
           (!has_stats || totals_add(total->stats, result->input->format->family, result->stats));
}

bool run_result_has_memory(const struct run_result *total)
{
    return !total->results.findings.failed && !total->notes.failed && !total->losses.failed &&
           !total->later_notes.failed;
}

bool run_result_add(struct run_result *total, struct input_result *result, const struct job *job,
                    struct buffer *lines)
{
    struct input *input = result->input;
    const struct counts *counts = &result->results.counts;
    total->skipped += input->skipped && !input->is_companion;
    const bool has_stats = add_stats(total, result, job);
    run_result_take_notices(total, job, &result->results, &input->notices, result->policy.severity,
                            input_as_place(input), lines);

    if (input->skipped) {
        /* A skipped input can only have a finding that says why it was skipped. */
        result->results.counts.stored_bytes = 0;
        results_merge(&total->results, &result->results);
        return has_stats && run_result_has_memory(total);
    }

    input->records = counts->records;
    input->games = counts->games;
    input->bad = counts->bad;
    input->written = result->target ? good_records(counts) : 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (result->policy.severity[rule] > total->severity[rule])
            total->severity[rule] = result->policy.severity[rule];
    }
    hint_about_input(&total->hints, &total->notes, input, counts, result->stats);
    results_merge(&total->results, &result->results);
    return has_stats && run_result_has_memory(total);
}

json_t *run_result_stats_to_json(const struct run_result *total, const struct job *job,
                                 const char *split)
{
    json_t *stats = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (total->stats[i])
            json_put(&stats, all_families[i]->name,
                     all_families[i]->stats->to_json(total->stats[i], &job->dataset, split));
    }
    return stats;
}

void run_result_free(struct run_result *total)
{
    results_clear(&total->results);
    totals_free(total->stats);
    totals_free(total->journal.checked);
    json_decref(total->journal.entries);
    json_decref(total->journal.policies);
    json_decref(total->journal.part);
    strings_free(&total->notes);
    strings_free(&total->later_notes);
    strings_free(&total->losses);
    memset(total, 0, sizeof *total);
}
