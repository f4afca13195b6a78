#include "src/pipeline/check_batch.h"

struct batch_check {
    struct batch_checker *batch_checker;
    const struct sv_options *options;
    const struct input_result *input_result;
    const struct results *earlier;
    const struct batch *batch;
    struct batch_result *batch_result;
    struct records records;
    size_t first, end; /* Those that count. */
    bool with_damage;
};

/* Putting a finding into words costs far more than finding it. */
static bool needs_words(const struct batch_check *job_check, enum rule rule, enum severity severity)
{
    return job_check->batch_checker->wants_findings ||
           (results_wants(&job_check->batch_result->results, rule, severity) &&
            results_wants(&job_check->input_result->results, rule, severity) &&
            results_wants(job_check->earlier, rule, severity));
}

static void add_finding(const struct batch_check *job_check, struct finding finding)
{
    const struct input *input = job_check->input_result->input;
    finding.path = input->path;
    finding.input = input;
    finding.split = job_check->batch->split;
    if (!finding.member)
        finding.member = job_check->batch->part ? job_check->batch->part : input->member;
    finding.severity = job_check->input_result->policy.severity[finding.rule];
    results_keep(&job_check->batch_result->results, &finding);
    if (job_check->batch_checker->wants_findings)
        print_finding_line(&job_check->batch_result->lines, &finding);
}

/* Returns whether any of the faults still needed words. */
static bool describe_record(const struct batch_check *job_check, size_t index, fault_set faults)
{
    const struct format *format = job_check->input_result->input->format;
    const struct batch *batch = job_check->batch;
    struct buffer *message = &job_check->batch_checker->message;
    bool described = false;

    for (; faults; faults &= faults - 1) {
        const int bit = trailing_zeros(faults);
        const enum rule rule = rule_of_fault(format->family, bit);
        const enum severity severity = job_check->input_result->policy.severity[rule];
        if (!needs_words(job_check, rule, severity))
            continue;
        message->size = 0;
        const fault_set own = (fault_set)1 << bit & ~DATASET_FAULTS;
        if (own)
            format->records->describe(format, &job_check->records, index, own, message);
        else
            selector_describe(job_check->batch_checker->selector, job_check->input_result->input,
                              BUFFER_ITEMS(&job_check->batch_checker->decisions, decision)[index],
                              (fault_set)1 << bit, message);
        if (severity == SEVERITY_ERROR && rule_info(rule)->as_error)
            buffer_printf(message, "; %s", rule_info(rule)->as_error);
        const struct location place = batch_locate(batch, format, index, own);
        add_finding(job_check, (struct finding){.member = place.member,
                                                .record = batch->first_record + index,
                                                .offset = place.offset,
                                                .rule = rule,
                                                .message = buffer_text(message),
                                                .game = place.game,
                                                .ply = place.ply,
                                                .line = place.line});
        described = true;
    }
    return described;
}

/* Takes `length` records from `first` on that all have the same faults and echoes. */
static void count_run(const struct batch_check *job_check, size_t first, size_t length,
                      fault_set faults, fault_set inherited_faults)
{
    const struct policy *policy = &job_check->input_result->policy;
    const struct family *family = job_check->input_result->input->format->family;
    struct counts *counts = &job_check->batch_result->results.counts;

    if (faults & policy->errors) {
        counts->bad += length;
        counts->framed_bad += length;
    } else {
        counts->warned += faults & policy->warnings ? length : 0;
        counts->filtered += faults & policy->dropped ? length : 0;
        counts->framed_unusable += faults & policy->dropped & ~policy->filtered ? length : 0;
    }
    job_check->batch_result->is_discarded |=
        job_check->batch->is_speculative && (faults & family->faults.undecodable);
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
    for (size_t i = first; i < first + length && describe_record(job_check, i, reported); i++)
        continue;
}

static void count_faulty(const struct batch_check *job_check, size_t first, size_t length,
                         fault_set faults)
{
    const struct format *format = job_check->input_result->input->format;
    if (!format->records->inherited_faults)
        count_run(job_check, first, length, faults, 0);
    for (size_t i = first; format->records->inherited_faults && i < first + length; i++)
        count_run(job_check, i, 1, faults,
                  format->records->inherited_faults(&job_check->records, i));
}

static void place_run(const struct batch_check *job_check, size_t first, size_t length,
                      fault_set dropped)
{
    const struct format *format = job_check->input_result->input->format;
    const bool is_rejected = (dropped & (job_check->input_result->policy.errors |
                                         ~job_check->input_result->policy.filtered)) &&
                             job_check->batch_checker->wants_rejects;
    for (size_t i = first; is_rejected && format->records->copy && i < first + length; i++)
        format->records->copy(&job_check->records, i, &job_check->batch_result->rejects);
    if (is_rejected && !format->records->copy)
        buffer_append(&job_check->batch_result->rejects, record_at(&job_check->records, first),
                      records_size(&job_check->records, first, length));
    if (!dropped && job_check->input_result->target)
        job_check->batch_result->kept += length;
}

/* How many records from the start have the same watched faults as the first. */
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

static struct check_request request_for(struct batch_checker *batch_checker,
                                        const struct sv_options *options,
                                        const struct input_result *input_result,
                                        const struct batch *batch)
{
    return (struct check_request){&batch_checker->compute,
                                  batch_records(batch, input_result->input->format),
                                  BUFFER_ITEMS(&batch_checker->faults, fault_set),
                                  input_result->policy.dropped,
                                  .filters = &options->filters,
                                  .target = input_result->target,
                                  .fields = input_result->input->fields,
                                  .presets = batch_checker->selector
                                                 ? BUFFER_ITEMS(&batch_checker->presets, fault_set)
                                                 : NULL,
                                  .will_be_decoded = batch_checker->wants_hashes};
}

static bool take_presets(struct batch_checker *batch_checker, size_t count)
{
    fault_set *presets = batch_checker->selector
                             ? buffer_reuse(&batch_checker->presets, count * sizeof *presets)
                             : NULL;
    for (size_t i = 0; presets && i < count; i++)
        presets[i] = faults_of_decision(BUFFER_ITEMS(&batch_checker->decisions, decision)[i]);
    return !batch_checker->presets.failed;
}

static bool check_records(const struct batch_check *job_check)
{
    const struct format *format = job_check->input_result->input->format;
    const struct policy *policy = &job_check->input_result->policy;
    const size_t count = job_check->batch->count;
    fault_set *faults = buffer_reuse(&job_check->batch_checker->faults, count * sizeof *faults);
    void *stats = buffer_reuse(&job_check->batch_result->stats, format->family->stats->size);
    if (!faults || !stats || !take_presets(job_check->batch_checker, count))
        return false;
    memset(stats, 0, format->family->stats->size);
    job_check->batch_result->family = format->family;
    struct buffer scoped_findings = {0};
    struct check_request request = request_for(job_check->batch_checker, job_check->options,
                                               job_check->input_result, job_check->batch);
    request.stats = stats;
    request.game_cutter = job_check->input_result->game_cutter;
    request.scoped_findings = &scoped_findings;
    format->records->check(&request);
    const bool has_memory = !scoped_findings.failed;
    if (has_memory && job_check->with_damage) {
        const struct finding place = input_as_place(job_check->input_result->input);
        results_scoped_findings(
            &job_check->batch_result->results, &scoped_findings, policy->severity,
            &job_check->options->rules, &place,
            job_check->batch_checker->wants_findings ? &job_check->batch_result->lines : NULL);
    }
    scoped_findings_free(&scoped_findings);
    if (!has_memory)
        return false;

    job_check->batch_result->results.counts.records =
        job_check->batch_result->results.counts.framed = job_check->end - job_check->first;
    const fault_set watched = policy->dropped | policy->warnings;
    for (size_t first = job_check->first; first < job_check->end;) {
        const size_t length = run_length(faults + first, job_check->end - first, watched);
        if (faults[first] & watched)
            count_faulty(job_check, first, length, faults[first] & watched);
        place_run(job_check, first, length, faults[first] & policy->dropped);
        first += length;
    }
    return true;
}

static void count_damage(const struct batch_check *job_check)
{
    const struct batch *batch = job_check->batch;
    const struct damage *damage = &batch->damage;
    const struct format *format = job_check->input_result->input->format;
    const enum severity severity = job_check->input_result->policy.severity[damage->rule];
    struct counts *counts = &job_check->batch_result->results.counts;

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

    if (job_check->batch_checker->wants_rejects && batch->torn_size)
        buffer_append(&job_check->batch_result->torn, batch->torn, batch->torn_size);
    if (severity == SEVERITY_OFF)
        return;
    const bool about_whole = !format || damage->fails_dataset || damage->is_stray;
    add_finding(job_check,
                (struct finding){
                    .record = about_whole ? NO_RECORD : batch->first_record + batch->count,
                    .offset = damage->offset,
                    .rule = damage->rule,
                    .message = damage->message,
                });
}

static void drop_stats(struct batch_result *batch_result)
{
    const struct family *family = batch_result->family;
    if (family && family->stats->free)
        family->stats->free(batch_result->stats.data);
    for (size_t at = 0; family && family->stats->free && at < batch_result->side_stats.size;
         at += family->stats->size)
        family->stats->free(batch_result->side_stats.data + at);
    batch_result->side_stats.size = 0;
    batch_result->family = NULL;
}

void batch_result_reset(struct batch_result *batch_result)
{
    results_clear(&batch_result->results);
    drop_stats(batch_result);
    batch_result->lines.size = batch_result->rejects.size = batch_result->torn.size = 0;
    batch_result->output.size = batch_result->kept = batch_result->record_hashes.hashes.size = 0;
    batch_result->is_discarded = batch_result->is_restored = false;
}

static bool check_and_count(struct batch_check *job_check)
{
    const struct format *format = job_check->input_result->input->format;
    const struct batch *batch = job_check->batch;
    struct batch_result *batch_result = job_check->batch_result;
    batch_result_reset(batch_result);
    batch_result->is_discarded = batch->is_in_doubt;
    batch_result->results.counts.games = batch->games;
    batch_result->results.counts.stored_bytes = (double)batch->stored_bytes;
    if (format) {
        job_check->records = batch_records(batch, format);
        const bool has_work =
            job_check->first < job_check->end || (batch->is_decoded && batch->count == 0);
        if (has_work && !batch_result->is_discarded && !check_records(job_check))
            return false;
    }
    if (job_check->with_damage && batch->damage.records)
        count_damage(job_check);
    return !job_check->batch_checker->message.failed && !batch_result->results.findings.failed &&
           !batch_result->lines.failed && !batch_result->rejects.failed &&
           !batch_result->torn.failed;
}

bool check_batch(struct batch_checker *batch_checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct results *earlier,
                 const struct batch *batch, struct batch_result *batch_result)
{
    return check_and_count(&(struct batch_check){batch_checker, options, input_result, earlier,
                                                 batch, batch_result, .end = batch->count,
                                                 .with_damage = true});
}

bool check_one_record(struct batch_checker *batch_checker, const struct sv_options *options,
                      const struct input_result *input_result, const struct batch *batch,
                      size_t index, struct batch_result *batch_result)
{
    return check_and_count(
        &(struct batch_check){batch_checker, options, input_result, &input_result->results, batch,
                              batch_result, .first = index, .end = min_u64(index + 1, batch->count),
                              .with_damage = index >= batch->count});
}

bool count_sides(struct batch_checker *batch_checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct batch *batch,
                 struct batch_result *batch_result)
{
    const struct format *format = input_result->input->format;
    const decision *decisions = BUFFER_ITEMS(&batch_checker->decisions, decision);
    fault_set *presets = BUFFER_ITEMS(&batch_checker->presets, fault_set);
    struct buffer scoped_findings = {0};
    struct check_request request = request_for(batch_checker, options, input_result, batch);
    request.scoped_findings = &scoped_findings;
    request.is_recount = true;
    for (unsigned side = 0; side < options->whole.side_count; side++) {
        request.stats = buffer_extend(&batch_result->side_stats, format->family->stats->size);
        if (!request.stats)
            break;
        memset(request.stats, 0, format->family->stats->size);
        for (size_t i = 0; i < batch->count; i++)
            presets[i] = faults_of_decision(decisions[i]) |
                         (decision_side(decisions[i]) == side ? 0 : FAULT_LEFT_OUT);
        format->records->check(&request);
    }
    const bool has_memory = !scoped_findings.failed && !batch_result->side_stats.failed;
    scoped_findings_free(&scoped_findings);
    return has_memory;
}

void batch_checker_free(struct batch_checker *batch_checker)
{
    buffer_free(&batch_checker->decisions);
    buffer_free(&batch_checker->presets);
    buffer_free(&batch_checker->faults);
    buffer_free(&batch_checker->message);
}

void batch_result_free(struct batch_result *batch_result)
{
    results_clear(&batch_result->results);
    drop_stats(batch_result);
    buffer_free(&batch_result->stats);
    buffer_free(&batch_result->lines);
    buffer_free(&batch_result->rejects);
    buffer_free(&batch_result->torn);
    buffer_free(&batch_result->output);
    buffer_free(&batch_result->side_stats);
    buffer_free(&batch_result->record_hashes.hashes);
    buffer_free(&batch_result->record_hashes.flags);
    buffer_free(&batch_result->record_hashes.names);
}
