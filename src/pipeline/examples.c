#include "src/pipeline/examples.h"

#include "src/pipeline/example_record.h"

static void spread_records(struct finding_histogram *finding_histogram, const fault_set *faults,
                           const struct input_result *input_result, const struct batch *batch)
{
    const struct format *format = input_result->input->format;
    const struct records records = batch_records(batch, format);
    const fault_set errors = input_result->policy.errors, warnings = input_result->policy.warnings;
    for (size_t i = 0; i < batch->count; i++) {
        fault_set own = faults[i] & (errors | warnings);
        if (own && format->records->inherited_faults)
            own &= ~format->records->inherited_faults(&records, i);
        for (; own; own &= own - 1)
            finding_histogram_add(
                finding_histogram, batch->first_record + i,
                errors >> trailing_zeros(own) & 1 ? SEVERITY_ERROR : SEVERITY_WARNING, 1);
    }
}

static void spread_batch(struct results *results, const fault_set *faults,
                         const struct input_result *input_result, const struct batch *batch)
{
    const struct damage *damage = &batch->damage;
    const uint64_t end = batch->first_record + batch->count;
    struct finding_histogram finding_histogram = {.input = input_result->input,
                                                  .split = split_named(batch->split)};
    finding_histogram_cover(&finding_histogram, end + (damage->is_stray ? 0 : damage->records));
    if (results->counts.bad || results->counts.warned)
        spread_records(&finding_histogram, faults, input_result, batch);
    if (damage->records && !damage->is_stray && !damage->fails_dataset)
        finding_histogram_add(&finding_histogram, end, input_result->policy.severity[damage->rule],
                              1);
    finding_histograms_add(&results->histograms, &finding_histogram);
}

/* The other two tallies may be behind. Then a record is shown in vain, and results_keep drops it.
 */
static bool show_records(struct results *results, const struct input_result *input_result,
                         const struct results *earlier, const struct batch *batch)
{
    const struct format *format = input_result->input->format;
    const struct records records = batch_records(batch, format);
    uint8_t ranks[RULE_COUNT][SEVERITIES] = {0};
    for (size_t i = 0; i < results->kept; i++) {
        struct finding *finding = &BUFFER_ITEMS(&results->findings, struct finding)[i];
        const enum rule rule = finding->rule;
        const enum severity severity = finding->severity;
        const int rank = ranks[rule][severity]++ + input_result->results.examples[rule][severity] +
                         earlier->examples[rule][severity];
        const uint64_t index = finding->record - batch->first_record;
        if (index >= batch->count || rank >= MAX_EXAMPLES ||
            !results_wants(&input_result->results, rule, severity) ||
            !results_wants(earlier, rule, severity))
            continue;
        const bool is_repeat =
            i > 0 && finding[-1].example && finding[-1].record == finding->record;
        finding->example =
            is_repeat ? json_incref(finding[-1].example) : example_record(format, &records, index);
        if (!finding->example)
            return false;
    }
    return true;
}

bool examples_collect(const struct batch_checker *batch_checker,
                      const struct input_result *input_result, const struct results *earlier,
                      const struct batch *batch, struct batch_result *batch_result)
{
    if (batch_result->is_discarded || !input_result->input->format)
        return true;
    spread_batch(&batch_result->results, BUFFER_ITEMS(&batch_checker->faults, fault_set),
                 input_result, batch);
    return !batch_result->results.histograms.failed &&
           show_records(&batch_result->results, input_result, earlier, batch);
}

static json_t *finding_histograms_to_json(const struct buffer *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(list, struct finding_histogram); i++) {
        const struct finding_histogram *finding_histogram =
            &BUFFER_ITEMS(list, struct finding_histogram)[i];
        if (!finding_histogram->totals[SEVERITY_ERROR] &&
            !finding_histogram->totals[SEVERITY_WARNING])
            continue;
        const size_t used = ((finding_histogram->records - 1) >> finding_histogram->shift) + 1;
        json_t *entry =
            json_pack("{so so so so so}", "path", json_from_bytes(finding_histogram->input->path),
                      "records", json_from_count(finding_histogram->records), "width",
                      json_from_count(1ULL << finding_histogram->shift), "errors",
                      json_from_counts(finding_histogram->bins[SEVERITY_ERROR], used), "warnings",
                      json_from_counts(finding_histogram->bins[SEVERITY_WARNING], used));
        if (input_is_inside_path(finding_histogram->input))
            json_put(&entry, "member", json_from_bytes(finding_histogram->input->member));
        if (finding_histogram->split.text[0])
            json_put(&entry, "split", json_from_bytes(finding_histogram->split.text));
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
    const struct finding *findings[MAX_EXAMPLES];
    size_t count;
};

/* Takes the record of each rule's finding number `rank`, while there is room. */
static void choose(struct choice *choice, const struct results *results, enum severity severity,
                   unsigned rank)
{
    uint8_t ranks[RULE_COUNT] = {0};
    for (size_t i = 0; i < results->kept && choice->count < MAX_EXAMPLES; i++) {
        const struct finding *finding = results_finding(results, i);
        bool is_new =
            finding->example && finding->severity == severity && ranks[finding->rule]++ == rank;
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

static json_t *records_to_json(const struct results *results)
{
    struct choice choice = {0};
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_OFF; severity--) {
        for (unsigned rank = 0; rank < MAX_EXAMPLES; rank++)
            choose(&choice, results, severity, rank);
    }
    qsort(choice.findings, choice.count, sizeof(const struct finding *), compare_chosen);

    json_t *array = json_array();
    for (size_t i = 0; i < choice.count; i++) {
        json_t *findings = json_array();
        for (size_t j = 0; j < results->kept; j++) {
            if (is_same_record(results_finding(results, j), choice.findings[i]))
                json_push(&findings, finding_to_json(results_finding(results, j)));
        }
        json_t *entry = json_copy(choice.findings[i]->example);
        json_put(&entry, "findings", findings);
        json_push(&array, entry);
    }
    return array;
}

json_t *kept_findings_to_json(const struct results *results)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < results->kept; i++)
        json_push(&findings, finding_to_json(results_finding(results, i)));
    return findings;
}

json_t *examples_to_json(const struct results *results)
{
    return json_pack("{so so so}", "findings", kept_findings_to_json(results), "spreads",
                     finding_histograms_to_json(&results->histograms), "records",
                     records_to_json(results));
}
