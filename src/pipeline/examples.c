#include "src/pipeline/examples.h"

#include "src/pipeline/example_record.h"

static void spread_records(struct spread *spread, const fault_set *faults,
                           const struct account *account, const struct batch *batch)
{
    const struct format *format = account->input->format;
    const struct records records = batch_records(batch, format);
    const fault_set errors = account->policy.errors, warnings = account->policy.warnings;
    for (size_t i = 0; i < batch->count; i++) {
        fault_set own = faults[i] & (errors | warnings);
        if (own && format->records->echoes)
            own &= ~format->records->echoes(&records, i);
        for (; own; own &= own - 1)
            spread_add(spread, batch->first_record + i,
                       errors >> trailing_zeros(own) & 1 ? SEVERITY_ERROR : SEVERITY_WARNING, 1);
    }
}

static void spread_batch(struct tally *tally, const fault_set *faults,
                         const struct account *account, const struct batch *batch)
{
    const struct damage *damage = &batch->damage;
    const uint64_t end = batch->first_record + batch->count;
    struct spread spread = {.input = account->input, .split = split_named(batch->split)};
    spread_cover(&spread, end + (damage->is_stray ? 0 : damage->records));
    if (tally->counts.bad || tally->counts.warned)
        spread_records(&spread, faults, account, batch);
    if (damage->records && !damage->is_stray && !damage->fails_dataset)
        spread_add(&spread, end, account->policy.severity[damage->rule], 1);
    spreads_add(&tally->spreads, &spread);
}

/* The other two tallies may be behind. Then a record is shown in vain, and tally_keep drops it. */
static bool show_records(struct tally *tally, const struct account *account,
                         const struct tally *earlier, const struct batch *batch)
{
    const struct format *format = account->input->format;
    const struct records records = batch_records(batch, format);
    uint8_t ranks[RULE_COUNT][SEVERITIES] = {0};
    for (size_t i = 0; i < tally->kept; i++) {
        struct finding *finding = &BUFFER_ITEMS(&tally->findings, struct finding)[i];
        const enum rule rule = finding->rule;
        const enum severity severity = finding->severity;
        const int rank = ranks[rule][severity]++ + account->tally.examples[rule][severity] +
                         earlier->examples[rule][severity];
        const uint64_t index = finding->record - batch->first_record;
        if (index >= batch->count || rank >= MOST_EXHIBITS ||
            !tally_wants(&account->tally, rule, severity) || !tally_wants(earlier, rule, severity))
            continue;
        const bool is_repeat =
            i > 0 && finding[-1].exhibit && finding[-1].record == finding->record;
        finding->exhibit =
            is_repeat ? json_incref(finding[-1].exhibit) : exhibit_record(format, &records, index);
        if (!finding->exhibit)
            return false;
    }
    return true;
}

bool exhibits_collect(const struct examiner *examiner, const struct account *account,
                      const struct tally *earlier, const struct batch *batch,
                      struct harvest *harvest)
{
    if (harvest->is_void || !account->input->format)
        return true;
    spread_batch(&harvest->tally, BUFFER_ITEMS(&examiner->faults, fault_set), account, batch);
    return !harvest->tally.spreads.failed && show_records(&harvest->tally, account, earlier, batch);
}

static json_t *spreads_to_json(const struct buffer *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(list, struct spread); i++) {
        const struct spread *spread = &BUFFER_ITEMS(list, struct spread)[i];
        if (!spread->totals[SEVERITY_ERROR] && !spread->totals[SEVERITY_WARNING])
            continue;
        const size_t used = ((spread->records - 1) >> spread->shift) + 1;
        json_t *entry = json_pack("{so so so so so}", "path", json_from_bytes(spread->input->path),
                                  "records", json_from_count(spread->records), "width",
                                  json_from_count(1ULL << spread->shift), "errors",
                                  json_from_counts(spread->bins[SEVERITY_ERROR], used), "warnings",
                                  json_from_counts(spread->bins[SEVERITY_WARNING], used));
        if (input_is_inside_path(spread->input))
            json_put(&entry, "member", json_from_bytes(spread->input->member));
        if (spread->split.text[0])
            json_put(&entry, "split", json_from_bytes(spread->split.text));
        json_push(&array, entry);
    }
    return array;
}

static bool is_same_record(const struct finding *a, const struct finding *b)
{
    return a->input == b->input && a->record == b->record &&
           strcmp(a->split ? a->split : "", b->split ? b->split : "") == 0;
}

struct choice {
    const struct finding *findings[MOST_EXHIBITS];
    size_t count;
};

/* Takes the record of each rule's finding number `rank`, while there is room. */
static void choose(struct choice *choice, const struct tally *tally, enum severity severity,
                   unsigned rank)
{
    uint8_t ranks[RULE_COUNT] = {0};
    for (size_t i = 0; i < tally->kept && choice->count < MOST_EXHIBITS; i++) {
        const struct finding *finding = tally_finding(tally, i);
        bool is_new =
            finding->exhibit && finding->severity == severity && ranks[finding->rule]++ == rank;
        for (size_t j = 0; is_new && j < choice->count; j++)
            is_new = !is_same_record(choice->findings[j], finding);
        if (is_new)
            choice->findings[choice->count++] = finding;
    }
}

static int compare_chosen(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left;
    const struct finding *b = *(const struct finding *const *)right;
    return a->severity != b->severity ? (int)b->severity - (int)a->severity : (a > b) - (a < b);
}

static json_t *records_to_json(const struct tally *tally)
{
    struct choice choice = {0};
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_OFF; severity--) {
        for (unsigned rank = 0; rank < MOST_EXHIBITS; rank++)
            choose(&choice, tally, severity, rank);
    }
    qsort(choice.findings, choice.count, sizeof(const struct finding *), compare_chosen);

    json_t *array = json_array();
    for (size_t i = 0; i < choice.count; i++) {
        json_t *findings = json_array();
        for (size_t j = 0; j < tally->kept; j++) {
            if (is_same_record(tally_finding(tally, j), choice.findings[i]))
                json_push(&findings, finding_to_json(tally_finding(tally, j)));
        }
        json_t *entry = json_copy(choice.findings[i]->exhibit);
        json_put(&entry, "findings", findings);
        json_push(&array, entry);
    }
    return array;
}

json_t *kept_findings_to_json(const struct tally *tally)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < tally->kept; i++)
        json_push(&findings, finding_to_json(tally_finding(tally, i)));
    return findings;
}

json_t *exhibits_to_json(const struct tally *tally)
{
    return json_pack("{so so so}", "findings", kept_findings_to_json(tally), "spreads",
                     spreads_to_json(&tally->spreads), "records", records_to_json(tally));
}
