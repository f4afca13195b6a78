#include "src/results/run_result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "src/results/journal.h"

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
    account->stats = input->format ? calloc(1, input->format->family->stats->size) : NULL;
    const bool trims = target && target->write->trimmer_size &&
                       account->policy.severity[RULE_GAME_SEQUENCE] == SEVERITY_ERROR;
    account->trimmer = trims ? calloc(1, target->write->trimmer_size) : NULL;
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

void ledger_take_remarks(struct ledger *ledger, const struct job *job, struct tally *tally,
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
    family->stats->check_whole(
        &(struct judgement){&job->dataset, account->stats, input_title(input).text,
                            ledger->stats[family_index(family)], &input->remarks});

    if (account->target && account->target != input->format && family->convert->describe_loss) {
        struct buffer loss = {0};
        family->convert->describe_loss(account->stats, input->fields, account->target, &loss);
        add_note(&ledger->losses, &loss);
    }
}

static bool add_stats(struct ledger *ledger, struct account *account, const struct job *job)
{
    const bool has_stats = account->stats && !account->input->skipped;
    const size_t losses = strings_count(&ledger->losses);
    if (has_stats && !(ledger->keeps_journal && journal_defers(account)))
        judge_input(ledger, account, job);
    const char *loss =
        strings_count(&ledger->losses) > losses ? strings_get(&ledger->losses, losses) : NULL;
    return (!ledger->keeps_journal || journal_add(ledger, account, job, loss)) &&
           (!has_stats ||
            totals_add(ledger->stats, account->input->format->family, account->stats));
}

bool ledger_has_memory(const struct ledger *ledger)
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
    ledger_take_remarks(ledger, job, &account->tally, &input->remarks, account->policy.severity,
                        input_as_place(input), lines);

    if (input->skipped) {
        /* All that it can have is a remark on why. */
        account->tally.counts.stored_bytes = 0;
        tally_merge(&ledger->tally, &account->tally);
        return has_stats && ledger_has_memory(ledger);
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
    return has_stats && ledger_has_memory(ledger);
}

json_t *ledger_stats_to_json(const struct ledger *ledger, const struct job *job, const char *split)
{
    json_t *stats = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            json_put(&stats, all_families[i]->name,
                     all_families[i]->stats->to_json(ledger->stats[i], &job->dataset, split));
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
