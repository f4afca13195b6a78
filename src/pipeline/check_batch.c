#include "src/pipeline/check_batch.h"

struct examination {
    struct examiner *examiner;
    const struct sv_options *options;
    const struct account *account;
    const struct tally *earlier;
    const struct batch *batch;
    struct harvest *harvest;
    struct records records;
    size_t first, end; /* Those that count. */
    bool with_damage;
};

/* Putting a finding into words costs far more than finding it. */
static bool needs_words(const struct examination *exam, enum rule rule, enum severity severity)
{
    return exam->examiner->wants_findings || (tally_wants(&exam->harvest->tally, rule, severity) &&
                                              tally_wants(&exam->account->tally, rule, severity) &&
                                              tally_wants(exam->earlier, rule, severity));
}

static void add_finding(const struct examination *exam, struct finding finding)
{
    const struct input *input = exam->account->input;
    finding.path = input->path;
    finding.input = input;
    finding.split = exam->batch->split;
    if (!finding.member)
        finding.member = exam->batch->part ? exam->batch->part : input->member;
    finding.severity = exam->account->policy.severity[finding.rule];
    tally_keep(&exam->harvest->tally, &finding);
    if (exam->examiner->wants_findings)
        print_finding_line(&exam->harvest->lines, &finding);
}

/* Returns whether any of the faults still needed words. */
static bool describe_record(const struct examination *exam, size_t index, fault_set faults)
{
    const struct format *format = exam->account->input->format;
    const struct batch *batch = exam->batch;
    struct buffer *message = &exam->examiner->message;
    bool described = false;

    for (; faults; faults &= faults - 1) {
        const int bit = trailing_zeros(faults);
        const enum rule rule = rule_of_fault(format->family, bit);
        const enum severity severity = exam->account->policy.severity[rule];
        if (!needs_words(exam, rule, severity))
            continue;
        message->size = 0;
        const fault_set own = (fault_set)1 << bit & ~DATASET_FAULTS;
        if (own)
            format->records->describe(format, &exam->records, index, own, message);
        else
            curator_describe(exam->examiner->curator, exam->account->input,
                             BUFFER_ITEMS(&exam->examiner->marks, mark)[index], (fault_set)1 << bit,
                             message);
        if (severity == SEVERITY_ERROR && rule_info(rule)->as_error)
            buffer_printf(message, "; %s", rule_info(rule)->as_error);
        const struct whereabouts place = batch_locate(batch, format, index, own);
        add_finding(exam, (struct finding){.member = place.member,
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
static void count_run(const struct examination *exam, size_t first, size_t length, fault_set faults,
                      fault_set echoes)
{
    const struct policy *policy = &exam->account->policy;
    const struct family *family = exam->account->input->format->family;
    struct counts *counts = &exam->harvest->tally.counts;

    if (faults & policy->errors) {
        counts->bad += length;
        counts->framed_bad += length;
    } else {
        counts->warned += faults & policy->warnings ? length : 0;
        counts->filtered += faults & policy->dropped ? length : 0;
        counts->framed_unusable += faults & policy->dropped & ~policy->filtered ? length : 0;
    }
    exam->harvest->is_void |= exam->batch->is_guess && (faults & family->faults.undecodable);
    for (fault_set left = faults; left; left &= left - 1) {
        const int bit = trailing_zeros(left);
        const enum rule rule = rule_of_fault(family, bit);
        if (rule == RULE_COUNT)
            continue;
        counts->rules[rule].findings[policy->severity[rule]] += echoes >> bit & 1 ? 0 : length;
        counts->rules[rule].dropped_records += policy->dropped >> bit & 1 ? length : 0;
    }
    const fault_set reported = faults & (policy->errors | policy->warnings) & ~echoes;
    for (size_t i = first; i < first + length && describe_record(exam, i, reported); i++)
        continue;
}

static void count_faulty(const struct examination *exam, size_t first, size_t length,
                         fault_set faults)
{
    const struct format *format = exam->account->input->format;
    if (!format->records->echoes)
        count_run(exam, first, length, faults, 0);
    for (size_t i = first; format->records->echoes && i < first + length; i++)
        count_run(exam, i, 1, faults, format->records->echoes(&exam->records, i));
}

static void place_run(const struct examination *exam, size_t first, size_t length,
                      fault_set dropped)
{
    const struct format *format = exam->account->input->format;
    const bool is_rejected =
        (dropped & (exam->account->policy.errors | ~exam->account->policy.filtered)) &&
        exam->examiner->wants_rejects;
    for (size_t i = first; is_rejected && format->records->copy && i < first + length; i++)
        format->records->copy(&exam->records, i, &exam->harvest->rejects);
    if (is_rejected && !format->records->copy)
        buffer_append(&exam->harvest->rejects, record_at(&exam->records, first),
                      records_size(&exam->records, first, length));
    if (!dropped && exam->account->target)
        exam->harvest->kept += length;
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

static struct check_request request_for(struct examiner *examiner, const struct sv_options *options,
                                        const struct account *account, const struct batch *batch)
{
    return (struct check_request){
        &examiner->compute,
        batch_records(batch, account->input->format),
        BUFFER_ITEMS(&examiner->faults, fault_set),
        account->policy.dropped,
        .filters = &options->filters,
        .target = account->target,
        .fields = account->input->fields,
        .presets = examiner->curator ? BUFFER_ITEMS(&examiner->presets, fault_set) : NULL,
        .will_be_decoded = examiner->wants_identities};
}

static bool take_presets(struct examiner *examiner, size_t count)
{
    fault_set *presets =
        examiner->curator ? buffer_reuse(&examiner->presets, count * sizeof *presets) : NULL;
    for (size_t i = 0; presets && i < count; i++)
        presets[i] = faults_of_mark(BUFFER_ITEMS(&examiner->marks, mark)[i]);
    return !examiner->presets.failed;
}

static bool examine_records(const struct examination *exam)
{
    const struct format *format = exam->account->input->format;
    const struct policy *policy = &exam->account->policy;
    const size_t count = exam->batch->count;
    fault_set *faults = buffer_reuse(&exam->examiner->faults, count * sizeof *faults);
    void *stats = buffer_reuse(&exam->harvest->stats, format->family->stats->size);
    if (!faults || !stats || !take_presets(exam->examiner, count))
        return false;
    memset(stats, 0, format->family->stats->size);
    exam->harvest->family = format->family;
    struct buffer remarks = {0};
    struct check_request request =
        request_for(exam->examiner, exam->options, exam->account, exam->batch);
    request.stats = stats;
    request.trimmer = exam->account->trimmer;
    request.remarks = &remarks;
    format->records->check(&request);
    const bool has_memory = !remarks.failed;
    if (has_memory && exam->with_damage) {
        const struct finding place = input_as_place(exam->account->input);
        tally_remarks(&exam->harvest->tally, &remarks, policy->severity, &exam->options->rules,
                      &place, exam->examiner->wants_findings ? &exam->harvest->lines : NULL);
    }
    remarks_free(&remarks);
    if (!has_memory)
        return false;

    exam->harvest->tally.counts.records = exam->harvest->tally.counts.framed =
        exam->end - exam->first;
    const fault_set watched = policy->dropped | policy->warnings;
    for (size_t first = exam->first; first < exam->end;) {
        const size_t length = run_length(faults + first, exam->end - first, watched);
        if (faults[first] & watched)
            count_faulty(exam, first, length, faults[first] & watched);
        place_run(exam, first, length, faults[first] & policy->dropped);
        first += length;
    }
    return true;
}

static void examine_damage(const struct examination *exam)
{
    const struct batch *batch = exam->batch;
    const struct damage *damage = &batch->damage;
    const struct format *format = exam->account->input->format;
    const enum severity severity = exam->account->policy.severity[damage->rule];
    struct counts *counts = &exam->harvest->tally.counts;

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

    if (exam->examiner->wants_rejects && batch->torn_size)
        buffer_append(&exam->harvest->torn, batch->torn, batch->torn_size);
    if (severity == SEVERITY_OFF)
        return;
    const bool about_whole = !format || damage->fails_dataset || damage->is_stray;
    add_finding(exam, (struct finding){
                          .record = about_whole ? NO_RECORD : batch->first_record + batch->count,
                          .offset = damage->offset,
                          .rule = damage->rule,
                          .message = damage->message,
                      });
}

static void drop_stats(struct harvest *harvest)
{
    const struct family *family = harvest->family;
    if (family && family->stats->free)
        family->stats->free(harvest->stats.data);
    for (size_t at = 0; family && family->stats->free && at < harvest->side_stats.size;
         at += family->stats->size)
        family->stats->free(harvest->side_stats.data + at);
    harvest->side_stats.size = 0;
    harvest->family = NULL;
}

void harvest_reset(struct harvest *harvest)
{
    tally_clear(&harvest->tally);
    drop_stats(harvest);
    harvest->lines.size = harvest->rejects.size = harvest->torn.size = 0;
    harvest->output.size = harvest->kept = harvest->sightings.identities.size = 0;
    harvest->is_void = harvest->is_recalled = false;
}

static bool examine(struct examination *exam)
{
    const struct format *format = exam->account->input->format;
    const struct batch *batch = exam->batch;
    struct harvest *harvest = exam->harvest;
    harvest_reset(harvest);
    harvest->is_void = batch->is_in_doubt;
    harvest->tally.counts.games = batch->games;
    harvest->tally.counts.stored_bytes = (double)batch->stored_bytes;
    if (format) {
        exam->records = batch_records(batch, format);
        const bool has_work = exam->first < exam->end || (batch->is_decoded && batch->count == 0);
        if (has_work && !harvest->is_void && !examine_records(exam))
            return false;
    }
    if (exam->with_damage && batch->damage.records)
        examine_damage(exam);
    return !exam->examiner->message.failed && !harvest->tally.findings.failed &&
           !harvest->lines.failed && !harvest->rejects.failed && !harvest->torn.failed;
}

bool examine_batch(struct examiner *examiner, const struct sv_options *options,
                   const struct account *account, const struct tally *earlier,
                   const struct batch *batch, struct harvest *harvest)
{
    return examine(&(struct examination){examiner, options, account, earlier, batch, harvest,
                                         .end = batch->count, .with_damage = true});
}

bool examine_one(struct examiner *examiner, const struct sv_options *options,
                 const struct account *account, const struct batch *batch, size_t index,
                 struct harvest *harvest)
{
    return examine(&(struct examination){
        examiner, options, account, &account->tally, batch, harvest, .first = index,
        .end = min_u64(index + 1, batch->count), .with_damage = index >= batch->count});
}

bool examine_sides(struct examiner *examiner, const struct sv_options *options,
                   const struct account *account, const struct batch *batch,
                   struct harvest *harvest)
{
    const struct format *format = account->input->format;
    const mark *marks = BUFFER_ITEMS(&examiner->marks, mark);
    fault_set *presets = BUFFER_ITEMS(&examiner->presets, fault_set);
    struct buffer remarks = {0};
    struct check_request request = request_for(examiner, options, account, batch);
    request.remarks = &remarks;
    request.is_recount = true;
    for (unsigned side = 0; side < options->whole.side_count; side++) {
        request.stats = buffer_extend(&harvest->side_stats, format->family->stats->size);
        if (!request.stats)
            break;
        memset(request.stats, 0, format->family->stats->size);
        for (size_t i = 0; i < batch->count; i++)
            presets[i] =
                faults_of_mark(marks[i]) | (mark_side(marks[i]) == side ? 0 : FAULT_LEFT_OUT);
        format->records->check(&request);
    }
    const bool has_memory = !remarks.failed && !harvest->side_stats.failed;
    remarks_free(&remarks);
    return has_memory;
}

void examiner_free(struct examiner *examiner)
{
    buffer_free(&examiner->marks);
    buffer_free(&examiner->presets);
    buffer_free(&examiner->faults);
    buffer_free(&examiner->message);
}

void harvest_free(struct harvest *harvest)
{
    tally_clear(&harvest->tally);
    drop_stats(harvest);
    buffer_free(&harvest->stats);
    buffer_free(&harvest->lines);
    buffer_free(&harvest->rejects);
    buffer_free(&harvest->torn);
    buffer_free(&harvest->output);
    buffer_free(&harvest->side_stats);
    buffer_free(&harvest->sightings.identities);
    buffer_free(&harvest->sightings.flags);
    buffer_free(&harvest->sightings.names);
}
