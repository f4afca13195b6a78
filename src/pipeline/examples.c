#include "src/pipeline/examples.h"

#include <stdio.h>

static void print_base64(struct buffer *out, const struct buffer *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->size; at += 3) {
        const size_t count = min_u64(bytes->size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes->data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_append(out, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    out->failed |= bytes->failed;
}

json_t *example_record(const struct format *format, const struct records *records, size_t index)
{
    struct buffer png = {0};
    json_t *example = json_pack("{ss}", "family", format->family->name);
    json_t *fields = format->records->show_example
                         ? format->records->show_example(records, index, &png, &example)
                         : format->records->show(format, records, index);
    json_object_del(fields, "picture");
    json_put(&example, "fields", fields);
    if (png.size > 0 || png.failed) {
        struct buffer text = {0};
        print_base64(&text, &png);
        json_put_text(&example, "thumbnail", &text);
    }
    buffer_free(&png);
    return example;
}

static void add_record_findings(struct finding_histogram *histogram, const fault_set *faults,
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
                histogram, batch->first_record + i,
                errors >> trailing_zeros(own) & 1 ? SEVERITY_ERROR : SEVERITY_WARNING, 1);
    }
}

static void add_batch_histogram(struct results *results, const fault_set *faults,
                                const struct input_result *input_result, const struct batch *batch)
{
    const struct damage *damage = &batch->damage;
    const uint64_t end = batch->first_record + batch->count;
    struct finding_histogram histogram = {.input = input_result->input,
                                          .split = split_named(batch->split)};
    finding_histogram_cover(&histogram, end + (damage->is_stray ? 0 : damage->records));
    if (results->counts.bad || results->counts.warned)
        add_record_findings(&histogram, faults, input_result, batch);
    if (damage->records && !damage->is_stray && !damage->fails_dataset)
        finding_histogram_add(&histogram, end, input_result->policy.severity[damage->rule], 1);
    finding_histograms_add(&results->histograms, &histogram);
}

/* The input's and the run's results may lag behind. A record is then rendered needlessly, and
 * results_keep drops it. */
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

/* Fetching a picture again may mean reading all records before it, unless each is a file. */
static void note_samples(struct results *results, const fault_set *faults,
                         const struct input_result *input_result, const struct batch *batch)
{
    const uint64_t max_record = 10000, max_classes = 16;
    const struct input *input = input_result->input;
    const struct records records = batch_records(batch, input->format);
    struct buffer name = {0};
    if (!input->format->records->print_class || input->is_pipe)
        return;
    for (size_t i = 0; i < batch->count && (input->bundle || batch->first_record + i < max_record);
         i++) {
        for (size_t which = 0; !(faults[i] & input_result->policy.dropped) && which < max_classes &&
                               input->format->records->print_class(&records, i, which, &name);
             which++) {
            struct class_sample sample = {
                .place = {input, split_named(batch->split), batch->first_record + i}};
            snprintf(sample.name, sizeof sample.name, "%s", buffer_text(&name));
            class_samples_add(&results->samples, &sample);
            name.size = 0;
        }
    }
    results->samples.failed |= name.failed;
    buffer_free(&name);
}

bool examples_collect(const struct batch_checker *checker, const struct input_result *input_result,
                      const struct results *earlier, const struct batch *batch,
                      struct batch_result *result)
{
    if (result->is_discarded || !input_result->input->format)
        return true;
    add_batch_histogram(&result->results, BUFFER_ITEMS(&checker->faults, fault_set), input_result,
                        batch);
    note_samples(&result->results, BUFFER_ITEMS(&checker->faults, fault_set), input_result, batch);
    return !result->results.histograms.failed && !result->results.samples.failed &&
           show_records(&result->results, input_result, earlier, batch);
}

static json_t *finding_histograms_to_json(const struct buffer *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(list, struct finding_histogram); i++) {
        const struct finding_histogram *histogram =
            &BUFFER_ITEMS(list, struct finding_histogram)[i];
        if (!histogram->totals[SEVERITY_ERROR] && !histogram->totals[SEVERITY_WARNING])
            continue;
        const size_t used = ((histogram->records - 1) >> histogram->shift) + 1;
        json_t *entry = json_pack(
            "{so so so so so}", "path", json_from_bytes(histogram->input->path), "records",
            json_from_count(histogram->records), "width", json_from_count(1ULL << histogram->shift),
            "errors", json_from_counts(histogram->bins[SEVERITY_ERROR], used), "warnings",
            json_from_counts(histogram->bins[SEVERITY_WARNING], used));
        if (input_is_inside_path(histogram->input))
            json_put(&entry, "member", json_from_bytes(histogram->input->member));
        if (histogram->split.text[0])
            json_put(&entry, "split", json_from_bytes(histogram->split.text));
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

/* Chooses the record of each rule's finding number `rank`, while there is room. */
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

json_t *examples_to_json(const struct results *results)
{
    return json_pack("{so so so so}", "samples", class_samples_to_json(&results->samples),
                     "findings", findings_to_json(results, SIZE_MAX), "spreads",
                     finding_histograms_to_json(&results->histograms), "records",
                     records_to_json(results));
}
