#include "src/engine/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "src/array_options.h"
#include "src/gate/gate.h"
#include "src/parts/journal.h"

enum {
    MOST_NOTES = 20,
};

bool account_open(struct account *account, struct input *input, const struct job *job,
                  const struct format *target)
{
    account->input = input;
    account->target = target;
    account->policy = policy_for(&job->options->rules, input->format,
                                 input->reader ? input->reader->stored_options : NULL, target,
                                 input->reader && reader_has_positions(input->reader));
    account->stats = input->format ? calloc(1, input->format->family->stats_size) : NULL;
    const bool trims = target && target->trimmer_size &&
                       account->policy.severity[RULE_GAME_SEQUENCE] == SEVERITY_ERROR;
    account->trimmer = trims ? calloc(1, target->trimmer_size) : NULL;
    return (account->stats || !input->format) && (account->trimmer || !trims);
}

void account_free(struct account *account)
{
    tally_clear(&account->tally);
    if (account->stats)
        stats_free(account->input->format->family, account->stats);
    free(account->trimmer);
    *account = (struct account){0};
}

void account_note_change(struct account *account, enum input_change change, bool is_put_off)
{
    struct input *input = account->input;
    if (is_put_off) {
        tally_clear(&account->tally);
        remarks_free(&input->remarks);
        input->skipped = input->seems_data = true;
    }
    remark_whole(&input->remarks, RULE_GROWING, "the file %s while it was being read, so %s",
                 change == INPUT_GROWN ? "grew" : "changed",
                 is_put_off ? "it is left for the next run" : "its end was not read");
}

/* Frees the remarks. */
static void take_remarks(struct ledger *ledger, const struct job *job, struct tally *tally,
                         struct buffer *remarks, const enum severity *severities,
                         struct finding place, struct buffer *lines)
{
    tally_remarks(tally, remarks, severities, &job->options->rules, &place, lines);
    for (size_t i = 0; i < remark_count(remarks) && strings_count(&ledger->remarks) < MOST_NOTES;
         i++) {
        struct buffer text = {0};
        if (remark_at(remarks, i)->kind == REMARK_NOTE)
            buffer_print(&text, remark_at(remarks, i)->message);
        add_note(&ledger->remarks, &text);
    }
    remarks_free(remarks);
}

static void judge_input(struct ledger *ledger, struct account *account, const struct job *job)
{
    struct input *input = account->input;
    const struct family *family = input->format->family;
    family->judge(&(struct judgement){&job->dataset, account->stats, input_title(input).text,
                                      ledger->stats[family_index(family)], &input->remarks});

    if (account->target && account->target != input->format && family->describe_loss) {
        struct buffer loss = {0};
        family->describe_loss(account->stats, input->fields, account->target, &loss);
        add_note(&ledger->losses, &loss);
    }
}

static bool add_stats(struct ledger *ledger, struct account *account, const struct job *job)
{
    const bool has_stats = account->stats && !account->input->skipped;
    const size_t losses = strings_count(&ledger->losses);
    if (has_stats && !(job_is_part(job) && journal_defers(account)))
        judge_input(ledger, account, job);
    const char *loss =
        strings_count(&ledger->losses) > losses ? strings_get(&ledger->losses, losses) : NULL;
    return (!job_is_part(job) || journal_add(ledger, account, job, loss)) &&
           (!has_stats ||
            totals_add(ledger->stats, account->input->format->family, account->stats));
}

static bool has_memory(const struct ledger *ledger)
{
    return !ledger->tally.findings.failed && !ledger->notes.failed && !ledger->losses.failed &&
           !ledger->remarks.failed;
}

bool ledger_add(struct ledger *ledger, struct account *account, const struct job *job,
                struct buffer *lines)
{
    struct input *input = account->input;
    const struct counts *counts = &account->tally.counts;
    ledger->skipped += input->skipped && !input->is_companion;
    const bool has_stats = add_stats(ledger, account, job);
    take_remarks(ledger, job, &account->tally, &input->remarks, account->policy.severity,
                 input_as_place(input), lines);

    if (input->skipped) {
        /* All that it can have is a remark on why. */
        account->tally.counts.stored_bytes = 0;
        tally_merge(&ledger->tally, &account->tally);
        return has_stats && has_memory(ledger);
    }

    input->records = counts->records;
    input->games = counts->games;
    input->bad = counts->bad;
    input->written = account->target ? good_records(counts) : 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (account->policy.severity[rule] > ledger->severity[rule])
            ledger->severity[rule] = account->policy.severity[rule];
    }
    hint_about_input(&ledger->hints, &ledger->notes, input, counts, account->stats);
    tally_merge(&ledger->tally, &account->tally);
    return has_stats && has_memory(ledger);
}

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
    return has_memory(ledger);
}

bool ledger_conclude(struct ledger *ledger, const struct job *job, const struct input_list *inputs,
                     struct buffer *lines)
{
    if (job_is_part(job))
        return conclude_part(ledger, job);
    struct buffer remarks = {0};
    ledger->skipped += inputs->left_out;
    remarks_copy(&remarks, &inputs->remarks);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            all_families[i]->judge(
                &(struct judgement){&job->dataset, ledger->stats[i], .remarks = &remarks});
    }
    if (!ledger->stats[family_index(array_options_family)] &&
        good_records(&ledger->tally.counts) > 0)
        remark_on_idle_options(job->options, &remarks);
    take_remarks(ledger, job, &ledger->tally, &remarks, ledger->severity,
                 (struct finding){.path = job->arguments[0]}, lines);
    hint_about_all(&ledger->hints, &ledger->notes, &ledger->tally.counts);
    apply_gate(ledger, job);
    gate_conclude(ledger, job, lines);

    ledger->doubts_reading = strings_count(&ledger->notes) > 0;
    for (size_t i = 0; i < strings_count(&ledger->remarks); i++)
        strings_add(&ledger->notes, strings_get(&ledger->remarks, i));
    for (size_t i = 0; !ledger->failure[0] && i < strings_count(&ledger->losses); i++)
        strings_add(&ledger->notes, strings_get(&ledger->losses, i));
    return has_memory(ledger);
}

json_t *ledger_stats_to_json(const struct ledger *ledger, const struct job *job, const char *split)
{
    json_t *stats = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            json_put(&stats, all_families[i]->name,
                     all_families[i]->stats_to_json(ledger->stats[i], &job->dataset, split));
    }
    return stats;
}

void ledger_free(struct ledger *ledger)
{
    tally_clear(&ledger->tally);
    totals_free(ledger->stats);
    totals_free(ledger->journal.judged);
    json_decref(ledger->journal.entries);
    json_decref(ledger->journal.policies);
    json_decref(ledger->journal.part);
    strings_free(&ledger->notes);
    strings_free(&ledger->remarks);
    strings_free(&ledger->losses);
    memset(ledger, 0, sizeof *ledger);
}
