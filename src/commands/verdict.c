#include "src/commands/run.h"

#include <inttypes.h>

#include "base/text.h"
#include "src/baseline/gate.h"
#include "src/output/carry.h"
#include "src/results/verdict_text.h"

static struct gate gate_of(const struct job *job)
{
    if (job->options->gate.kind != GATE_DEFAULT)
        return job->options->gate;
    return job->command & WRITING_COMMANDS
               ? (struct gate){.kind = GATE_PERCENT, .percent = DEFAULT_WRITING_PERCENT}
               : (struct gate){.kind = GATE_COUNT};
}

/* A run may pass without a good record in two cases: --skip-existing found no usable new file, or
 * all of the games are valid and have no moves. */
static bool needs_no_records(const struct run_result *result, const struct job *job)
{
    const struct counts *counts = &result->results.counts;
    return job->options->skips_existing || (counts->records == 0 && counts->games > 0 &&
                                            job->command & (COMMAND_CHECK | COMMAND_CLEAN));
}

/* Names the rules that have errors but dropped no record, as those errors concern the dataset. */
static void print_dataset_errors(struct buffer *out, const struct counts *counts)
{
    size_t named = 0;
    buffer_printf(out, "the dataset as a whole has %s",
                  counts->dataset_errors == 1 ? "an error" : "errors");
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (counts->rules[rule].findings[SEVERITY_ERROR] && !counts->rules[rule].dropped_records)
            buffer_printf(out, "%s%s", named++ ? ", " : " (", rule_info(rule)->name);
    }
    buffer_print(out, named ? ")" : "");
}

/* Fails the run for an error about the whole dataset, for having no good record, or for exceeding
 * --max-bad. */
static void apply_gate(struct run_result *result, const struct job *job)
{
    const struct gate gate = gate_of(job);
    const double rounding = 1 + 1e-12; /* One bad record in ten is exactly 10%. */
    const struct counts *counts = &result->results.counts;
    const double percent = 100 * bad_share(counts, job->command & WRITING_COMMANDS);
    struct buffer reason = {0};

    if (counts->dataset_errors > 0) {
        print_dataset_errors(&reason, counts);
    } else if (good_records(counts) == 0 && !needs_no_records(result, job)) {
        buffer_print(&reason, counts->filtered > counts->framed_unusable && !counts->bad
                                  ? "every record is filtered out"
                                  : "there is no good record");
    } else if (gate.kind == GATE_COUNT && counts->bad > gate.count) {
        print_bad_count(&reason, counts->bad, counts->records);
        buffer_printf(&reason, ", and --max-bad allows %s",
                      gate.count ? grouped(gate.count).text : "none");
    } else if (gate.kind == GATE_PERCENT && percent > gate.percent * rounding) {
        buffer_printf(&reason, "%.4g%% of the data is %s%s, and --max-bad allows %g%%", percent,
                      counts->framed_unusable ? "bad or unusable" : "bad",
                      counts->bad_stored_bytes > 0 ? " (unreadable data counts by its size)" : "",
                      gate.percent);
    }
    gate_add_failure(result, &reason);
}

/* A part gets no verdict, because it may hold all of the bad records of an acceptable dataset. */
static bool conclude_part(struct run_result *result, const struct job *job)
{
    struct buffer text = {0};
    result->has_hint = true;
    buffer_printf(&text,
                  "This is part %" PRIu64 "/%" PRIu64
                  ", which has no verdict of its own. `shardvet merge` gives the verdict, after "
                  "applying --max-bad and the rules about whole files and the whole dataset.",
                  job->options->part_index, job->options->part_count);
    append_note(&result->notes, &text);
    return run_result_has_memory(result);
}

bool verdict_decide(struct run *run, struct buffer *lines)
{
    struct run_result *result = &run->run_result;
    const struct job *job = &run->job;
    struct input_list *inputs = &run->inputs;
    if (!description_complete(inputs, job))
        return false;
    if (job_is_part(job))
        return conclude_part(result, job);
    struct buffer notices = {0};
    result->skipped += inputs->left_out;
    for (size_t i = 0; i < file_group_count(&inputs->description.unread); i++)
        result->skipped -=
            min_u64(result->skipped, file_group_at(&inputs->description.unread, i)->files);
    notices_copy(&notices, &inputs->notices);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (result->stats[i])
            all_families[i]->stats->check_whole(&(struct whole_check){
                .dataset = &job->dataset, .stats = result->stats[i], .notices = &notices});
    }
    run_result_take_notices(result, job, &result->results, &notices, result->severity,
                            (struct finding){.path = job->arguments[0]}, lines);
    hint_about_all(&result->hints, &result->notes, &result->results.counts);
    apply_gate(result, job);
    gate_conclude(result, job, lines);
    struct error idle;
    if (!result->failure[0] && good_records(&result->results.counts) > 0 &&
        !options_have_acted(run, &idle))
        return job_stop(&run->job, &idle);
    if (run->outputs.has_destination && writes_whole_dataset(&run->outputs.destination.plan, job)) {
        struct buffer note = {0};
        print_left_behind(&note, inputs);
        append_note(&result->losses, &note);
    }

    result->has_hint = strings_count(&result->notes) > 0;
    for (size_t i = 0; i < strings_count(&result->later_notes); i++)
        strings_add(&result->notes, strings_get(&result->later_notes, i));
    for (size_t i = 0; !result->failure[0] && i < strings_count(&result->losses); i++)
        strings_add(&result->notes, strings_get(&result->losses, i));
    return run_result_has_memory(result);
}
