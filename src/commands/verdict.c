#include "src/commands/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "src/baseline/gate.h"
#include "src/options/array_options.h"

static struct gate gate_of(const struct job *job)
{
    if (job->options->gate.kind != GATE_DEFAULT)
        return job->options->gate;
    return job->command & WRITING_COMMANDS
               ? (struct gate){.kind = GATE_PERCENT, .percent = DEFAULT_WRITING_PERCENT}
               : (struct gate){.kind = GATE_COUNT};
}

/* Games of no moves are sound, and a night may bring no new file, or only a dead one. */
static bool needs_no_records(const struct ledger *ledger, const struct job *job)
{
    const struct counts *counts = &ledger->tally.counts;
    return job->options->skips_existing || (counts->records == 0 && counts->games > 0 &&
                                            job->command & (COMMAND_CHECK | COMMAND_CLEAN));
}

static void apply_gate(struct ledger *ledger, const struct job *job)
{
    const struct gate gate = gate_of(job);
    const double rounding = 1 + 1e-12; /* One bad record in ten is exactly 10%. */
    const struct counts *counts = &ledger->tally.counts;
    const double percent = 100 * bad_share(counts, job->command & WRITING_COMMANDS);
    char *out = ledger->failure;
    const size_t size = sizeof ledger->failure;

    if (counts->dataset_errors > 0)
        snprintf(out, size, "an error concerns the dataset as a whole");
    else if (good_records(counts) == 0 && !needs_no_records(ledger, job))
        snprintf(out, size,
                 counts->filtered > counts->framed_unusable && !counts->bad
                     ? "every record is filtered out"
                     : "there is no good record");
    else if (gate.kind == GATE_COUNT && counts->bad > gate.count)
        snprintf(out, size, "--max-bad allows %s", gate.count ? grouped(gate.count).text : "none");
    else if (gate.kind == GATE_PERCENT && percent > gate.percent * rounding)
        snprintf(out, size, "%.4g%% of the data is %s%s, and --max-bad allows %g%%", percent,
                 counts->framed_unusable ? "bad or unusable" : "bad",
                 counts->bad_stored_bytes > 0 ? ", with what could not be read weighed by its bytes"
                                              : "",
                 gate.percent);
}

/* A part has no verdict, as its bad records may be all that the dataset has. */
static bool conclude_part(struct ledger *ledger, const struct job *job)
{
    struct buffer text = {0};
    ledger->doubts_reading = true;
    buffer_printf(&text,
                  "This is part %" PRIu64 "/%" PRIu64
                  ". `shardvet merge` applies --max-bad and the rules about whole files and the "
                  "dataset, and gives the verdict.",
                  job->options->part_index, job->options->part_count);
    add_note(&ledger->notes, &text);
    return ledger_has_memory(ledger);
}

bool verdict_decide(struct run *run, struct buffer *lines)
{
    struct ledger *ledger = &run->ledger;
    const struct job *job = &run->job;
    const struct input_list *inputs = &run->inputs;
    if (job_is_part(job))
        return conclude_part(ledger, job);
    struct buffer remarks = {0};
    ledger->skipped += inputs->left_out;
    remarks_copy(&remarks, &inputs->remarks);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            all_families[i]->stats->check_whole(
                &(struct judgement){&job->dataset, ledger->stats[i], .remarks = &remarks});
    }
    if (!ledger->stats[family_index(array_options_family)] &&
        good_records(&ledger->tally.counts) > 0)
        remark_on_idle_options(job->options, &remarks);
    ledger_take_remarks(ledger, job, &ledger->tally, &remarks, ledger->severity,
                        (struct finding){.path = job->arguments[0]}, lines);
    hint_about_all(&ledger->hints, &ledger->notes, &ledger->tally.counts);
    apply_gate(ledger, job);
    gate_conclude(ledger, job, lines);

    ledger->doubts_reading = strings_count(&ledger->notes) > 0;
    for (size_t i = 0; i < strings_count(&ledger->remarks); i++)
        strings_add(&ledger->notes, strings_get(&ledger->remarks, i));
    for (size_t i = 0; !ledger->failure[0] && i < strings_count(&ledger->losses); i++)
        strings_add(&ledger->notes, strings_get(&ledger->losses, i));
    return ledger_has_memory(ledger);
}
