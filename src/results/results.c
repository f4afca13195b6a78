#include "src/results/results.h"

#include <stdlib.h>

void results_keep(struct results *results, const struct finding *finding)
{
    if (!results_wants(results, finding->rule, finding->severity))
        return;
    char *message = strdup(finding->message);
    struct finding *copy = message ? buffer_extend(&results->findings, sizeof *copy) : NULL;
    if (!copy) {
        results->findings.failed = true;
        free(message);
        return;
    }
    *copy = *finding;
    copy->message = message;
    copy->member = finding->member ? strdup(finding->member) : NULL;
    copy->split = finding->split ? strdup(finding->split) : NULL;
    copy->example = results->examples[finding->rule][finding->severity] < MAX_EXAMPLES
                        ? json_incref(finding->example)
                        : NULL;
    results->findings.failed |=
        (finding->member && !copy->member) || (finding->split && !copy->split);
    results->kept++;
    results->examples[finding->rule][finding->severity]++;
}

static enum severity severity_of(const struct notice *notice, const enum severity *severities,
                                 const struct rule_choices *choices)
{
    if (notice->kind == SCOPE_NOTE)
        return SEVERITY_OFF;
    const bool is_lenient =
        notice->is_doubtful && !choices->is_chosen[notice->rule] && !choices->deny_warnings;
    return is_lenient && severities[notice->rule] == SEVERITY_ERROR ? SEVERITY_WARNING
                                                                    : severities[notice->rule];
}

void results_add_notices(struct results *results, const struct buffer *notices,
                         const enum severity *severities, const struct rule_choices *choices,
                         const struct finding *place, struct buffer *lines)
{
    struct counts *counts = &results->counts;
    results->findings.failed |= notices->failed;
    for (size_t i = 0; i < notice_count(notices); i++) {
        const struct notice *notice = notice_at(notices, i);
        const enum severity severity = severity_of(notice, severities, choices);
        if (severity == SEVERITY_OFF ||
            (notice->kind == SCOPE_WHOLE_ONCE && counts->rules[notice->rule].findings[severity]))
            continue;
        const struct finding finding = {.path = place->path,
                                        .member = notice->member ? notice->member : place->member,
                                        .record = NO_RECORD,
                                        .offset = NO_OFFSET,
                                        .rule = notice->rule,
                                        .severity = severity,
                                        .message = notice->message,
                                        .input = place->input};
        const bool is_bad_record = severity == SEVERITY_ERROR && notice->kind == SCOPE_STRAY;
        counts->rules[notice->rule].findings[severity]++;
        counts->rules[notice->rule].dropped_records += is_bad_record;
        counts->dataset_errors += severity == SEVERITY_ERROR && !is_bad_record;
        counts->records += is_bad_record;
        counts->bad += is_bad_record;
        counts->framed += is_bad_record;
        counts->framed_bad += is_bad_record;
        results_keep(results, &finding);
        if (lines)
            print_finding_line(lines, &finding);
    }
}

static void add_counts(struct counts *into, const struct counts *from)
{
    into->records += from->records;
    into->games += from->games;
    into->bad += from->bad;
    into->warned += from->warned;
    into->filtered += from->filtered;
    into->lost_bytes += from->lost_bytes;
    into->dataset_errors += from->dataset_errors;
    into->framed += from->framed;
    into->framed_bad += from->framed_bad;
    into->framed_unusable += from->framed_unusable;
    into->stored_bytes += from->stored_bytes;
    into->bad_stored_bytes += from->bad_stored_bytes;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        for (enum severity severity = 0; severity < SEVERITIES; severity++)
            into->rules[rule].findings[severity] += from->rules[rule].findings[severity];
        into->rules[rule].dropped_records += from->rules[rule].dropped_records;
    }
}

void results_merge(struct results *into, const struct results *from)
{
    add_counts(&into->counts, &from->counts);
    for (size_t i = 0; i < BUFFER_COUNT(&from->histograms, struct finding_histogram); i++)
        finding_histograms_add(&into->histograms,
                               &BUFFER_ITEMS(&from->histograms, struct finding_histogram)[i]);
    for (size_t i = 0; i < class_sample_count(&from->samples); i++)
        class_samples_add(&into->samples, class_sample_at(&from->samples, i));
    into->findings.failed |=
        from->findings.failed || into->histograms.failed || into->samples.failed;
    for (size_t i = 0; i < from->kept && !into->findings.failed; i++)
        results_keep(into, results_finding(from, i));
}

void results_clear(struct results *results)
{
    for (size_t i = 0; i < results->kept; i++) {
        free((void *)results_finding(results, i)->message);
        free((void *)results_finding(results, i)->member);
        free((void *)results_finding(results, i)->split);
        json_decref(results_finding(results, i)->example);
    }
    class_samples_free(&results->samples);
    buffer_free(&results->histograms);
    buffer_free(&results->findings);
    memset(results, 0, sizeof *results);
}

double bad_share(const struct counts *counts, bool writing)
{
    double lost = counts->stored_bytes > 0 ? counts->bad_stored_bytes / counts->stored_bytes : 0;
    lost = lost > 1 ? 1 : lost;
    const uint64_t records = counts->framed_bad + (writing ? counts->framed_unusable : 0);
    const double bad = counts->framed ? (double)records / (double)counts->framed : 0;
    return lost + (1 - lost) * bad;
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *object = json_pack("{so}", "path", json_from_bytes(finding->path));
    if (finding->member)
        json_put(&object, "member", json_from_bytes(finding->member));
    if (finding->split)
        json_put(&object, "split", json_from_bytes(finding->split));
    json_put(&object, "record",
             finding->record == NO_RECORD ? json_null() : json_from_count(finding->record));
    json_put(&object, "offset",
             finding->offset == NO_OFFSET ? json_null() : json_from_count(finding->offset));
    if (finding->ply) {
        json_put(&object, "game", json_from_count(finding->game));
        json_put(&object, "ply", json_from_count(finding->ply));
    }
    if (finding->line)
        json_put(&object, "line", json_from_count(finding->line));
    json_put(&object, "rule", json_string(rule_info(finding->rule)->name));
    json_put(&object, "severity", json_string(severity_name(finding->severity)));
    json_put(&object, "message", json_from_bytes(finding->message));
    return object;
}

json_t *findings_to_json(const struct results *results, size_t limit)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < min_u64(results->kept, limit); i++)
        json_push(&findings, finding_to_json(results_finding(results, i)));
    return findings;
}

void print_finding_line(struct buffer *out, const struct finding *finding)
{
    json_t *object = finding_to_json(finding);
    print_json_line(out, object);
    json_decref(object);
}

json_t *rules_to_json(const struct counts *counts)
{
    json_t *rules = json_object();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const uint64_t *findings = counts->rules[rule].findings;
        if (findings[SEVERITY_ERROR] || findings[SEVERITY_WARNING])
            json_put(&rules, rule_info(rule)->name,
                     json_pack("{so so}", "errors", json_from_count(findings[SEVERITY_ERROR]),
                               "warnings", json_from_count(findings[SEVERITY_WARNING])));
    }
    return rules;
}
