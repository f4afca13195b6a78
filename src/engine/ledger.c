#include "src/engine/ledger.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

bool account_open(struct account *account, struct input *input, const struct job *job,
                  const struct format *target)
{
    account->input = input;
    account->target = target;
    account->policy = policy_for(&job->options->rules, input->format,
                                 input->reader ? input->reader->stored_options : NULL, target);
    account->stats = input->format ? calloc(1, input->format->family->stats_size) : NULL;
    return account->stats || !input->format;
}

void account_free(struct account *account)
{
    tally_clear(&account->tally);
    free(account->stats);
    *account = (struct account){0};
}

/* `place` gives the finding's path and member, and how its message begins. */
static void judge_stats(struct tally *tally, const struct family *family, const void *stats,
                        const enum severity *severities, struct finding place, struct buffer *lines)
{
    struct buffer message = {0};
    buffer_print(&message, place.message);
    const enum rule rule = family->judge_stats(stats, &message);
    if (rule != RULE_COUNT && severities[rule] != SEVERITY_OFF &&
        tally->counts.rules[rule].findings[severities[rule]] == 0) {
        const struct finding finding = {
            place.path,       place.member,         NO_RECORD, NO_OFFSET, rule,
            severities[rule], buffer_text(&message)};
        tally->counts.rules[rule].findings[finding.severity]++;
        tally->counts.dataset_errors += finding.severity == SEVERITY_ERROR;
        tally_keep(tally, &finding);
        if (lines)
            print_finding_line(lines, &finding);
    }
    tally->findings.failed |= message.failed;
    buffer_free(&message);
}

static bool add_stats(struct ledger *ledger, struct account *account, struct buffer *lines)
{
    const struct input *input = account->input;
    const struct family *family = input->format->family;
    const struct finding place = {
        .path = input->path, .member = input_member(input), .message = ""};
    judge_stats(&account->tally, family, account->stats, account->policy.severity, place, lines);

    if (account->target && !format_is_shards(account->target)) {
        struct buffer loss = {0};
        family->describe_loss(account->stats, input->fields, account->target->fields, &loss);
        add_note(&ledger->losses, &loss);
    }
    void **total = &ledger->stats[family_index(family)];
    if (!*total)
        *total = calloc(1, family->stats_size);
    if (*total)
        family->merge_stats(*total, account->stats);
    return *total != NULL;
}

static bool has_memory(const struct ledger *ledger)
{
    return !ledger->tally.findings.failed && !ledger->notes.failed && !ledger->losses.failed;
}

bool ledger_add(struct ledger *ledger, struct account *account, struct buffer *lines)
{
    struct input *input = account->input;
    const struct counts *counts = &account->tally.counts;
    ledger->skipped += input->skipped;
    if (input->skipped)
        return true;
    if (input->format && !add_stats(ledger, account, lines))
        return false;

    input->records = counts->records;
    input->bad = counts->bad;
    input->written = account->target ? good_records(counts) : 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (account->policy.severity[rule] > ledger->severity[rule])
            ledger->severity[rule] = account->policy.severity[rule];
    }
    hint_about_input(&ledger->hints, &ledger->notes, input, counts, account->stats);
    tally_merge(&ledger->tally, &account->tally);
    return has_memory(ledger);
}

static struct gate gate_of(const struct job *job)
{
    if (job->options->gate.kind != GATE_DEFAULT)
        return job->options->gate;
    return job->command & WRITING_COMMANDS
               ? (struct gate){.kind = GATE_PERCENT, .percent = DEFAULT_WRITING_PERCENT}
               : (struct gate){.kind = GATE_COUNT};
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
    else if (good_records(counts) == 0)
        snprintf(out, size, "there is no good record");
    else if (gate.kind == GATE_COUNT && counts->bad > gate.count)
        snprintf(out, size, "--max-bad allows %s", gate.count ? grouped(gate.count).text : "none");
    else if (gate.kind == GATE_PERCENT && percent > gate.percent * rounding)
        snprintf(out, size, "%.4g%% of the data is %s, and --max-bad allows %g%%", percent,
                 counts->framed_unusable ? "bad or unusable" : "bad", gate.percent);
}

bool ledger_conclude(struct ledger *ledger, const struct job *job, struct buffer *lines)
{
    /* Many small files may show together what none shows alone. */
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            judge_stats(&ledger->tally, all_families[i], ledger->stats[i], ledger->severity,
                        (struct finding){.path = job->arguments[0],
                                         .message = "over all inputs together, "},
                        lines);
    }
    hint_about_all(&ledger->hints, &ledger->notes, &ledger->tally.counts);
    apply_gate(ledger, job);
    for (size_t i = 0; !ledger->failure[0] && i < strings_count(&ledger->losses); i++)
        strings_add(&ledger->notes, strings_get(&ledger->losses, i));
    return has_memory(ledger);
}

json_t *ledger_stats_to_json(const struct ledger *ledger)
{
    json_t *stats = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            json_put(&stats, all_families[i]->name,
                     all_families[i]->stats_to_json(ledger->stats[i]));
    }
    return stats;
}

void ledger_free(struct ledger *ledger)
{
    tally_clear(&ledger->tally);
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        free(ledger->stats[i]);
    strings_free(&ledger->notes);
    strings_free(&ledger->losses);
}
