#include "src/engine/ledger.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    FEWEST_RECORDS_FOR_HINT = 8,
};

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

/* Takes the text. */
static void add_note(struct ledger *ledger, struct buffer *text)
{
    while (text->size > 0 && text->data[text->size - 1] == ' ')
        text->size--;
    bool known = text->size == 0;
    for (size_t i = 0; !known && i < strings_count(&ledger->notes); i++)
        known = strcmp(strings_get(&ledger->notes, i), buffer_text(text)) == 0;
    if (!known)
        strings_add(&ledger->notes, buffer_text(text));
    ledger->notes.failed |= text->failed;
    buffer_free(text);
}

static uint64_t errors_with_same_hint(const struct counts *counts, enum rule rule)
{
    uint64_t errors = 0;
    for (enum rule other = 0; other < RULE_COUNT; other++) {
        if (rule_table[other].widespread == rule_table[rule].widespread)
            errors += counts->rules[other].findings[SEVERITY_ERROR];
    }
    return errors;
}

static void hint_if_widespread(struct ledger *ledger, const struct counts *counts, const char *path)
{
    enum rule top = RULE_COUNT;
    uint64_t most = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const uint64_t errors = counts->rules[rule].findings[SEVERITY_ERROR];
        if (rule_table[rule].widespread && errors > most) {
            top = rule;
            most = errors;
        }
    }
    if (top == RULE_COUNT || ledger->hinted[top] || counts->framed < FEWEST_RECORDS_FOR_HINT ||
        2 * errors_with_same_hint(counts, top) < counts->framed)
        return;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        ledger->hinted[rule] |= rule_table[rule].widespread == rule_table[top].widespread;

    struct buffer text = {0};
    buffer_printf(&text, "%s%s%s rejects %s of %s records. %s", path ? path_for_people(path) : "",
                  path ? ": " : "", rule_table[top].name, grouped(most).text,
                  grouped(counts->framed).text, rule_table[top].widespread);
    add_note(ledger, &text);
}

/* `place` gives the finding's path and member. */
static void judge_stats(struct tally *tally, const struct family *family, const void *stats,
                        const enum severity *severities, struct finding place, struct buffer *lines)
{
    struct buffer message = {0};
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
    const struct finding place = {.path = input->path,
                                  .member = input->in_folder ? input->name : NULL};
    judge_stats(&account->tally, family, account->stats, account->policy.severity, place, lines);

    if (account->target && !format_is_shards(account->target)) {
        struct buffer loss = {0};
        family->describe_loss(account->stats, input->fields, account->target->fields, &loss);
        add_note(ledger, &loss);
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
    return !ledger->tally.findings.failed && !ledger->notes.failed;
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
    hint_if_widespread(ledger, counts, input->path);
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

static void apply_gate(struct ledger *ledger, struct gate gate)
{
    const double rounding = 1 + 1e-12; /* One bad record in ten is exactly 10%. */
    const struct counts *counts = &ledger->tally.counts;
    const double percent = 100 * bad_share(counts);
    char *out = ledger->failure;
    const size_t size = sizeof ledger->failure;

    if (counts->dataset_errors > 0)
        snprintf(out, size, "an error concerns the dataset as a whole");
    else if (good_records(counts) == 0)
        snprintf(out, size, "there is no good record");
    else if (gate.kind == GATE_COUNT && counts->bad > gate.count)
        snprintf(out, size, "--max-bad allows %s", gate.count ? grouped(gate.count).text : "none");
    else if (gate.kind == GATE_PERCENT && percent > gate.percent * rounding)
        snprintf(out, size, "%.4g%% of the data is bad, and --max-bad allows %g%%", percent,
                 gate.percent);
}

bool ledger_conclude(struct ledger *ledger, const struct job *job, struct buffer *lines)
{
    /* Many small files may show together what none shows alone. */
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (ledger->stats[i])
            judge_stats(&ledger->tally, all_families[i], ledger->stats[i], ledger->severity,
                        (struct finding){.path = job->arguments[0]}, lines);
    }
    hint_if_widespread(ledger, &ledger->tally.counts, NULL);
    apply_gate(ledger, gate_of(job));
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
}
