#include "src/pipeline/check_batch.h"

struct batch_check {
    struct batch_checker *checker;
    const struct sv_options *options;
    const struct input_result *input_result;
    const struct results *earlier;
    const struct batch *batch;
    struct batch_result *result;
    struct records records;
    size_t first, end; /* The range of records to count. */
    bool with_damage;
};

/* Writing a message costs far more than finding the fault, so only kept findings get one. */
static bool needs_message(const struct batch_check *check, enum rule rule, enum severity severity)
{
    return check->checker->wants_findings ||
           (results_wants(&check->result->results, rule, severity) &&
            results_wants(&check->input_result->results, rule, severity) &&
            results_wants(check->earlier, rule, severity));
}

static void add_finding(const struct batch_check *check, struct finding finding)
{
    const struct input *input = check->input_result->input;
    finding.path = input->path;
    finding.input = input;
    finding.split = check->batch->split;
    if (!finding.member)
        finding.member = check->batch->part ? check->batch->part : input->member;
    finding.severity = check->input_result->policy.severity[finding.rule];
    results_keep(&check->result->results, &finding);
    if (check->checker->wants_findings)
        print_finding_line(&check->result->lines, &finding);
}

/* Lists bad records that have no finding of their own, for SV_EXTRA_RANGES. */
static void add_bad_range(const struct batch_check *check, size_t first, uint64_t length)
{
    if (!(check->options->extras & SV_EXTRA_RANGES) || !check->checker->wants_findings)
        return;
    const struct input *input = check->input_result->input;
    const char *member = check->batch->part ? check->batch->part : input->member;
    json_t *line = json_pack("{so so so}", "path", json_from_bytes(input->path), "record",
                             json_from_count(check->batch->first_record + first), "records",
                             json_from_count(length));
    if (member)
        json_put(&line, "member", json_from_bytes(member));
    if (check->batch->split)
        json_put(&line, "split", json_from_bytes(check->batch->split));
    print_json_line(&check->result->lines, line);
    json_decref(line);
}

/* Returns whether any of the faults still needed a message. */
static bool describe_record(const struct batch_check *check, size_t index, fault_set faults)
{
    const struct format *format = check->input_result->input->format;
    const struct batch *batch = check->batch;
    struct buffer *message = &check->checker->message;
    bool described = false;

    for (; faults; faults &= faults - 1) {
        const int bit = trailing_zeros(faults);
        const enum rule rule = rule_of_fault(format->family, bit);
        const enum severity severity = check->input_result->policy.severity[rule];
        if (!needs_message(check, rule, severity))
            continue;
        message->size = 0;
        const fault_set own = (fault_set)1 << bit & ~DATASET_FAULTS;
        struct origin origin = {0};
        if (own)
            format->records->describe(format, &check->records, index, own, message);
        else
            origin = selector_describe(check->checker->selector, check->input_result->input,
                                       BUFFER_ITEMS(&check->checker->decisions, decision)[index],
                                       (fault_set)1 << bit, message);
        if (severity == SEVERITY_ERROR && rule_info(rule)->as_error)
            buffer_printf(message, "; %s", rule_info(rule)->as_error);
        const struct location place = batch_locate(batch, format, index, own);
        add_finding(check, (struct finding){.member = place.member,
                                            .record = batch->first_record + index,
                                            .offset = place.offset,
                                            .rule = rule,
                                            .message = buffer_text(message),
                                            .game = place.game,
                                            .ply = place.ply,
                                            .line = place.line,
                                            .origin = origin});
        described = true;
    }
    return described;
}

/* Counts `length` records from `first` on, which all have the same faults. */
static void count_run(const struct batch_check *check, size_t first, size_t length,
                      fault_set faults, fault_set inherited_faults)
{
    const struct policy *policy = &check->input_result->policy;
    const struct family *family = check->input_result->input->format->family;
    struct counts *counts = &check->result->results.counts;

    if (faults & policy->errors) {
        counts->bad += length;
        counts->framed_bad += length;
        if (!(faults & policy->errors & ~inherited_faults))
            add_bad_range(check, first, length);
    } else {
        counts->warned += faults & policy->warnings ? length : 0;
        counts->filtered += faults & policy->dropped ? length : 0;
        counts->framed_unusable += faults & policy->dropped & ~policy->filtered ? length : 0;
    }
    check->result->is_discarded |=
        check->batch->is_speculative && (faults & family->faults.undecodable);
    for (fault_set left = faults; left; left &= left - 1) {
        const int bit = trailing_zeros(left);
        const enum rule rule = rule_of_fault(family, bit);
        if (rule == RULE_COUNT)
            continue;
        counts->rules[rule].findings[policy->severity[rule]] +=
            inherited_faults >> bit & 1 ? 0 : length;
        counts->rules[rule].dropped_records += policy->dropped >> bit & 1 ? length : 0;
    }
    const fault_set reported = faults & (policy->errors | policy->warnings) & ~inherited_faults;
    for (size_t i = first; i < first + length && describe_record(check, i, reported); i++)
        continue;
}

static void count_faulty(const struct batch_check *check, size_t first, size_t length,
                         fault_set faults)
{
    const struct format *format = check->input_result->input->format;
    if (!format->records->inherited_faults)
        count_run(check, first, length, faults, 0);
    for (size_t i = first; format->records->inherited_faults && i < first + length; i++)
        count_run(check, i, 1, faults, format->records->inherited_faults(&check->records, i));
}

static void keep_or_reject_run(const struct batch_check *check, size_t first, size_t length,
                               fault_set dropped)
{
    const struct format *format = check->input_result->input->format;
    const bool is_rejected =
        (dropped & (check->input_result->policy.errors | ~check->input_result->policy.filtered)) &&
        check->checker->wants_rejects;
    for (size_t i = first; is_rejected && format->records->copy && i < first + length; i++)
        format->records->copy(&check->records, i, &check->result->rejects);
    if (is_rejected && !format->records->copy)
        buffer_append(&check->result->rejects, record_at(&check->records, first),
                      records_size(&check->records, first, length));
    if (!dropped && check->input_result->target)
        check->result->kept += length;
}

/* Counts the leading records that have the same watched faults as the first. */
static size_t run_length(const fault_set *faults, size_t count, fault_set watched)
{
    enum {
        STRIDE = 32
    };
    size_t length = 1;
    while (length < min_u64(count, STRIDE) && !((faults[length] ^ faults[0]) & watched))
        length++;
    for (; length % STRIDE == 0 && length + STRIDE <= count; length += STRIDE) {
        fault_set differences = 0;
        for (size_t i = 0; i < STRIDE; i++)
            differences |= faults[length + i] ^ faults[0];
        if (differences & watched)
            break;
    }
    while (length < count && !((faults[length] ^ faults[0]) & watched))
        length++;
    return length;
}

static struct check_request request_for(struct batch_checker *checker,
                                        const struct sv_options *options,
                                        const struct input_result *input_result,
                                        const struct batch *batch)
{
    return (struct check_request){
        .compute = &checker->compute,
        .source = input_result->input->format,
        .records = batch_records(batch, input_result->input->format),
        .faults = BUFFER_ITEMS(&checker->faults, fault_set),
        .uncounted = input_result->policy.dropped,
        .filters = &options->filters,
        .target = input_result->target,
        .fields = input_result->input->fields,
        .presets = checker->selector ? BUFFER_ITEMS(&checker->presets, fault_set) : NULL,
        .will_be_decoded = checker->will_decode};
}

static bool take_presets(struct batch_checker *checker, size_t count)
{
    fault_set *presets =
        checker->selector ? buffer_reuse(&checker->presets, count * sizeof *presets) : NULL;
    for (size_t i = 0; presets && i < count; i++)
        presets[i] = faults_of_decision(BUFFER_ITEMS(&checker->decisions, decision)[i]);
    return !checker->presets.failed;
}

static bool check_records(const struct batch_check *check)
{
    const struct format *format = check->input_result->input->format;
    const struct policy *policy = &check->input_result->policy;
    const size_t count = check->batch->count;
    fault_set *faults = buffer_reuse(&check->checker->faults, count * sizeof *faults);
    void *stats = buffer_reuse(&check->result->stats, format->family->stats->size);
    if (!faults || !stats || !take_presets(check->checker, count))
        return false;
    memset(stats, 0, format->family->stats->size);
    check->result->family = format->family;
    struct buffer notices = {0};
    struct check_request request =
        request_for(check->checker, check->options, check->input_result, check->batch);
    request.stats = stats;
    request.game_cutter = check->input_result->game_cutter;
    request.notices = &notices;
    const struct gpu_marks *marks = NULL;
    request.marks = &marks;
    format->records->check(&request);
    const bool has_memory = !notices.failed;
    if (has_memory && check->with_damage) {
        const struct finding place = input_as_place(check->input_result->input);
        results_add_notices(&check->result->results, &notices, policy->severity,
                            &check->options->rules, &place,
                            check->checker->wants_findings ? &check->result->lines : NULL);
    }
    notices_free(&notices);
    if (!has_memory)
        return false;

    check->result->results.counts.records = check->result->results.counts.framed =
        check->end - check->first;
    const fault_set watched = policy->dropped | policy->warnings;
    for (size_t first = check->first; first < check->end;) {
        const size_t length = marks ? min_u64(gpu_next_mark(marks, first), check->end) - first
                                    : run_length(faults + first, check->end - first, watched);
        if (faults[first] & watched)
            count_faulty(check, first, length, faults[first] & watched);
        keep_or_reject_run(check, first, length, faults[first] & policy->dropped);
        first += length;
    }
    return true;
}

static void count_damage(const struct batch_check *check)
{
    const struct batch *batch = check->batch;
    const struct damage *damage = &batch->damage;
    const struct format *format = check->input_result->input->format;
    const enum severity severity = check->input_result->policy.severity[damage->rule];
    struct counts *counts = &check->result->results.counts;

    counts->records += damage->records;
    counts->lost_bytes += damage->lost_bytes;
    counts->rules[damage->rule].findings[severity]++;
    counts->rules[damage->rule].dropped_records += damage->records;
    if (severity == SEVERITY_ERROR) {
        const bool has_weight = damage->stored_bytes > 0;
        counts->bad += damage->records;
        counts->dataset_errors += damage->fails_dataset;
        counts->bad_stored_bytes += damage->stored_bytes;
        counts->framed += !has_weight;
        counts->framed_bad += !has_weight;
    } else {
        counts->warned += severity == SEVERITY_WARNING ? damage->records : 0;
        counts->filtered += damage->records;
    }

    if (check->checker->wants_rejects && batch->torn_size)
        buffer_append(&check->result->torn, batch->torn, batch->torn_size);
    if (severity == SEVERITY_OFF)
        return;
    const bool about_whole = !format || damage->fails_dataset || damage->is_stray;
    add_finding(check, (struct finding){
                           .record = about_whole ? NO_RECORD : batch->first_record + batch->count,
                           .offset = damage->offset,
                           .rule = damage->rule,
                           .message = damage->message,
                       });
    if (severity == SEVERITY_ERROR && !about_whole && damage->records > 1)
        add_bad_range(check, batch->count + 1, damage->records - 1);
}

static void drop_stats(struct batch_result *result)
{
    const struct family *family = result->family;
    if (family && family->stats->free)
        family->stats->free(result->stats.data);
    for (size_t at = 0; family && family->stats->free && at < result->side_stats.size;
         at += family->stats->size)
        family->stats->free(result->side_stats.data + at);
    result->side_stats.size = 0;
    result->family = NULL;
}

void batch_result_reset(struct batch_result *result)
{
    results_clear(&result->results);
    drop_stats(result);
    result->lines.size = result->rejects.size = result->torn.size = 0;
    result->output.size = result->targets.size = result->kept = result->record_hashes.hashes.size =
        0;
    result->is_discarded = result->is_restored = false;
}

static bool check_and_count(struct batch_check *check)
{
    const struct format *format = check->input_result->input->format;
    const struct batch *batch = check->batch;
    struct batch_result *result = check->result;
    batch_result_reset(result);
    result->is_discarded = batch->is_in_doubt;
    result->results.counts.games = batch->games;
    result->results.counts.stored_bytes = (double)batch->stored_bytes;
    if (format) {
        check->records = batch_records(batch, format);
        const bool has_work = check->first < check->end || (batch->is_decoded && batch->count == 0);
        if (has_work && !result->is_discarded && !check_records(check))
            return false;
    }
    if (check->with_damage && batch->damage.records)
        count_damage(check);
    return !check->checker->message.failed && !result->results.findings.failed &&
           !result->lines.failed && !result->rejects.failed && !result->torn.failed;
}

bool check_batch(struct batch_checker *checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct results *earlier,
                 const struct batch *batch, struct batch_result *result)
{
    return check_and_count(&(struct batch_check){.checker = checker,
                                                 .options = options,
                                                 .input_result = input_result,
                                                 .earlier = earlier,
                                                 .batch = batch,
                                                 .result = result,
                                                 .end = batch->count,
                                                 .with_damage = true});
}

bool check_one_record(struct batch_checker *checker, const struct sv_options *options,
                      const struct input_result *input_result, const struct batch *batch,
                      size_t index, struct batch_result *result)
{
    return check_and_count(&(struct batch_check){.checker = checker,
                                                 .options = options,
                                                 .input_result = input_result,
                                                 .earlier = &input_result->results,
                                                 .batch = batch,
                                                 .result = result,
                                                 .first = index,
                                                 .end = min_u64(index + 1, batch->count),
                                                 .with_damage = index >= batch->count});
}

bool count_sides(struct batch_checker *checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct batch *batch,
                 struct batch_result *result)
{
    const struct format *format = input_result->input->format;
    const decision *decisions = BUFFER_ITEMS(&checker->decisions, decision);
    fault_set *presets = BUFFER_ITEMS(&checker->presets, fault_set);
    struct buffer notices = {0};
    struct check_request request = request_for(checker, options, input_result, batch);
    request.notices = &notices;
    request.is_recount = true;
    for (unsigned side = 0; side < options->whole.side_count; side++) {
        request.stats = buffer_extend(&result->side_stats, format->family->stats->size);
        if (!request.stats)
            break;
        memset(request.stats, 0, format->family->stats->size);
        for (size_t i = 0; i < batch->count; i++)
            presets[i] = faults_of_decision(decisions[i]) |
                         (decision_side(decisions[i]) == side ? 0 : FAULT_LEFT_OUT);
        format->records->check(&request);
    }
    const bool has_memory = !notices.failed && !result->side_stats.failed;
    notices_free(&notices);
    return has_memory;
}

void batch_checker_free(struct batch_checker *checker)
{
    buffer_free(&checker->decisions);
    buffer_free(&checker->presets);
    buffer_free(&checker->faults);
    buffer_free(&checker->message);
}

void batch_result_free(struct batch_result *result)
{
    results_clear(&result->results);
    drop_stats(result);
    buffer_free(&result->stats);
    buffer_free(&result->lines);
    buffer_free(&result->rejects);
    buffer_free(&result->torn);
    buffer_free(&result->output);
    buffer_free(&result->side_stats);
    buffer_free(&result->checkpoint);
    buffer_free(&result->record_hashes.hashes);
    buffer_free(&result->record_hashes.looks);
    buffer_free(&result->record_hashes.flags);
    buffer_free(&result->record_hashes.names);
    buffer_free(&result->targets);
}
