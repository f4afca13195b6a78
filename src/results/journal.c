#include "src/results/journal.h"

#include <stdlib.h>

#include "formats/io/catalog.h"

struct journal_entry {
    char *path, *member;
    char *name;        /* NULL if it equals `member`. */
    uint64_t argument; /* An index into the job's arguments. */
    uint64_t policy;   /* An index into the part's policies. */
    bool is_in_archive, is_bundle, is_shards, is_companion, has_companions, skipped;
    const struct format *format, *target;
    field_set fields;
    uint64_t start, end;
    struct counts counts;
    struct buffer findings, notices;
    char *loss;
    void *stats[FAMILY_COUNT];
};

static json_t *save_rule(const struct state_member *member, const void *value)
{
    (void)member;
    const enum rule rule = *(const enum rule *)value;
    return rule == RULE_COUNT ? json_null() : json_string(rule_info(rule)->name);
}

static bool load_rule(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    *(enum rule *)zeros = json_is_string(saved) ? rule_named(json_string_value(saved)) : RULE_COUNT;
    return *(enum rule *)zeros != RULE_COUNT || json_is_null(saved);
}

static json_t *save_format(const struct state_member *member, const void *value)
{
    (void)member;
    const struct format *format = *(const struct format *const *)value;
    return json_sprintf("%s/%s", format->family->name, format->name);
}

static bool load_format(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    const char *text = text_of(saved);
    const size_t length = strcspn(text, "/");
    for (const struct format *const *format = all_formats; *format && text[length]; format++) {
        if (strcmp((*format)->name, text + length + 1) == 0 &&
            strncmp((*format)->family->name, text, length) == 0) {
            *(const struct format **)zeros = *format;
            return true;
        }
    }
    return false;
}

static json_t *save_totals(const struct state_member *member, const void *value)
{
    (void)member;
    void *const *stats = (void *const *)value;
    json_t *object = json_object();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (stats[i])
            json_put(&object, all_families[i]->name, stats_save(all_families[i], stats[i]));
    }
    return object;
}

static bool load_totals(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    void **stats = (void **)zeros;
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const json_t *own = json_object_get(saved, all_families[i]->name);
        stats[i] = own ? calloc(1, all_families[i]->stats->size) : NULL;
        if (own && !(stats[i] && stats_load(all_families[i], stats[i], own)))
            return false;
    }
    return json_is_object(saved);
}

static const struct state_member rule_count_members[] = {
    MEMBER("findings", struct rule_counts, findings, &as_counts),
    MEMBER("dropped_records", struct rule_counts, dropped_records, &as_count),
};
static const struct coding as_rule_counts = STRUCT_OF(rule_count_members);

static json_t *save_by_rule(const struct state_member *member, const void *value)
{
    (void)member;
    const struct rule_counts *counts = value;
    json_t *object = json_object();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (!all_zero((const uint8_t *)&counts[rule], sizeof *counts))
            json_put(&object, rule_info(rule)->name, state_save(&as_rule_counts, &counts[rule]));
    }
    return object;
}

static bool load_by_rule(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    struct rule_counts *counts = zeros;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)saved, name, value) {
        const enum rule rule = rule_named(name);
        if (rule == RULE_COUNT || !state_load(&as_rule_counts, &counts[rule], value))
            return false;
    }
    return json_is_object(saved);
}

static const char *const severity_names[SEVERITIES] = {"off", "warning", "error"};
static const char *const scope_names[] = {"whole", "echo", "stray", "note"};

const struct coding as_totals = {.save = save_totals, .load = load_totals};
static const struct coding as_rule = {.save = save_rule, .load = load_rule, .keeps_zero = true};
static const struct coding as_format = {.save = save_format, .load = load_format};
static const struct coding as_by_rule = {.save = save_by_rule, .load = load_by_rule};
static const struct coding as_severity = ENUM_OF(severity_names);
static const struct coding as_scope = ENUM_OF(scope_names);

static const struct state_member notice_members[] = {
    MEMBER("kind", struct notice, kind, &as_scope),
    MEMBER("rule", struct notice, rule, &as_rule),
    MEMBER("member", struct notice, member, &as_text),
    MEMBER("message", struct notice, message, &as_text),
    MEMBER("is_doubtful", struct notice, is_doubtful, &as_flag),
};

static bool load_notice(const struct state_member *member, void *zeros, const json_t *saved)
{
    const struct notice *loaded = zeros;
    return load_struct(member, zeros, saved) && loaded->message &&
           (loaded->rule != RULE_COUNT || loaded->kind == SCOPE_NOTE);
}

static const struct coding as_notice = {.save = save_struct,
                                        .load = load_notice,
                                        .members = notice_members,
                                        .count = COUNT_OF(notice_members)};
const struct coding as_notices = ITEMS_OF(struct notice, &as_notice, UINT64_MAX);

static const struct state_member finding_members[] = {
    MEMBER("member", struct finding, member, &as_text),
    MEMBER("split", struct finding, split, &as_text),
    MEMBER("record", struct finding, record, &as_word),
    MEMBER("offset", struct finding, offset, &as_word),
    MEMBER("game", struct finding, game, &as_word),
    MEMBER("ply", struct finding, ply, &as_word),
    MEMBER("line", struct finding, line, &as_word),
    MEMBER("rule", struct finding, rule, &as_rule),
    MEMBER("severity", struct finding, severity, &as_severity),
    MEMBER("message", struct finding, message, &as_text),
};
static const struct coding as_finding = STRUCT_OF(finding_members);
static const struct coding as_findings = ITEMS_OF(struct finding, &as_finding, UINT16_MAX);

static const struct state_member count_members[] = {
    MEMBER("records", struct counts, records, &as_count),
    MEMBER("games", struct counts, games, &as_count),
    MEMBER("bad", struct counts, bad, &as_count),
    MEMBER("warned", struct counts, warned, &as_count),
    MEMBER("filtered", struct counts, filtered, &as_count),
    MEMBER("lost_bytes", struct counts, lost_bytes, &as_count),
    MEMBER("dataset_errors", struct counts, dataset_errors, &as_count),
    MEMBER("framed", struct counts, framed, &as_count),
    MEMBER("framed_bad", struct counts, framed_bad, &as_count),
    MEMBER("framed_unusable", struct counts, framed_unusable, &as_count),
    MEMBER("stored_bytes", struct counts, stored_bytes, &as_bits),
    MEMBER("bad_stored_bytes", struct counts, bad_stored_bytes, &as_bits),
    MEMBER("rules", struct counts, rules, &as_by_rule),
};
static const struct coding as_count_struct = STRUCT_OF(count_members);

static const struct state_member entry_members[] = {
    MEMBER("path", struct journal_entry, path, &as_text),
    MEMBER("member", struct journal_entry, member, &as_text),
    MEMBER("name", struct journal_entry, name, &as_text),
    MEMBER("argument", struct journal_entry, argument, &as_count),
    MEMBER("policy", struct journal_entry, policy, &as_count),
    MEMBER("is_in_archive", struct journal_entry, is_in_archive, &as_flag),
    MEMBER("is_bundle", struct journal_entry, is_bundle, &as_flag),
    MEMBER("is_shards", struct journal_entry, is_shards, &as_flag),
    MEMBER("is_companion", struct journal_entry, is_companion, &as_flag),
    MEMBER("has_companions", struct journal_entry, has_companions, &as_flag),
    MEMBER("skipped", struct journal_entry, skipped, &as_flag),
    MEMBER("format", struct journal_entry, format, &as_format),
    MEMBER("target", struct journal_entry, target, &as_format),
    MEMBER("fields", struct journal_entry, fields, &as_bits),
    MEMBER("start", struct journal_entry, start, &as_count),
    MEMBER("end", struct journal_entry, end, &as_count),
    MEMBER("counts", struct journal_entry, counts, &as_count_struct),
    MEMBER("findings", struct journal_entry, findings, &as_findings),
    MEMBER("remarks", struct journal_entry, notices, &as_notices),
    MEMBER("loss", struct journal_entry, loss, &as_text),
    MEMBER("stats", struct journal_entry, stats, &as_totals),
};
static const struct coding as_entry = STRUCT_OF(entry_members);

bool journal_defers(const struct input_result *result)
{
    const struct input *input = result->input;
    if (!input->format || input->skipped)
        return false;
    const struct family *family = input->format->family;
    struct buffer diagnosis = {0};
    /* Some families compare each input with the earlier ones, which only merge has seen. */
    const bool defers =
        input->start || input->end || family->stats->compares_inputs ||
        (family->stats->diagnose && family->stats->diagnose(result->stats, &diagnosis));
    buffer_free(&diagnosis);
    return defers;
}

/* Stores the severities that differ from the defaults, and returns their index. Inputs with equal
 * policies share one. */
static uint64_t store_policy(struct journal *journal, const struct policy *policy)
{
    json_t *saved = json_object();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (policy->severity[rule] != rule_info(rule)->severity)
            json_put(&saved, rule_info(rule)->name,
                     state_save(&as_severity, &policy->severity[rule]));
    }
    size_t index = 0;
    while (index < json_array_size(journal->policies) &&
           !json_equal(saved, json_array_get(journal->policies, index)))
        index++;
    if (index == json_array_size(journal->policies))
        json_push(&journal->policies, saved);
    else
        json_decref(saved);
    return index;
}

static bool load_policy(struct policy *policy, const json_t *saved)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const json_t *own = json_object_get(saved, rule_info(rule)->name);
        policy->severity[rule] = rule_info(rule)->severity;
        if (own && !state_load(&as_severity, &policy->severity[rule], own))
            return false;
    }
    return json_is_object(saved);
}

/* Lists only the findings that the run's result will keep. Which others the input has kept depends
 * on the timing of threads. */
static void list_wanted(const struct results *earlier, const struct results *results,
                        struct buffer *out)
{
    struct results probe = {.kept = earlier->kept};
    memcpy(probe.examples, earlier->examples, sizeof probe.examples);
    for (size_t i = 0; i < results->kept; i++) {
        const struct finding *finding = results_finding(results, i);
        if (!results_wants(&probe, finding->rule, finding->severity))
            continue;
        buffer_append(out, finding, sizeof *finding);
        probe.kept++;
        probe.examples[finding->rule][finding->severity]++;
    }
}

bool journal_add(struct run_result *total, const struct input_result *result, const struct job *job,
                 const char *loss)
{
    struct journal *journal = &total->journal;
    const struct input *input = result->input;
    if (!journal->entries) {
        journal->entries = json_array();
        journal->policies = json_array();
    }
    while (journal->argument + 1 < job->argument_count &&
           job->arguments[journal->argument] != input->argument)
        journal->argument++;
    struct journal_entry entry = {
        .path = input->path,
        .member = input->member,
        .name = input->member && strcmp(input->member, input->name) == 0 ? NULL : input->name,
        .argument = job->arguments[journal->argument] == input->argument ? journal->argument : 0,
        .policy = store_policy(journal, &result->policy),
        .is_in_archive = input->archive != NULL,
        .is_bundle = input->bundle != NULL,
        .is_shards = input->is_shards,
        .is_companion = input->is_companion,
        .has_companions = input->companions.size > 0,
        .skipped = input->skipped,
        .format = input->format,
        .target = result->target,
        .fields = input->fields,
        .start = input->start,
        .end = input->end,
        .counts = result->results.counts,
        .notices = input->notices,
        .loss = (char *)loss};
    journal->argument = entry.argument;
    bool has_memory = true;
    if (journal_defers(result))
        entry.stats[family_index(input->format->family)] = result->stats;
    else if (input->format && !input->skipped)
        has_memory = totals_add(journal->checked, input->format->family, result->stats);
    list_wanted(&total->results, &result->results, &entry.findings);
    json_push(&journal->entries, state_save(&as_entry, &entry));
    buffer_free(&entry.findings);
    return has_memory && journal->entries && journal->policies;
}

/* The restored input has enough to be named in a report, but cannot be read. */
static bool begin_input(struct replay *replay, struct journal_entry *entry, const json_t *policies)
{
    static const struct catalog some_archive;
    static const struct bundle some_bundle;
    const char *name = entry->name ? entry->name : entry->member;
    struct input *input = entry->path && name && entry->argument < replay->job->argument_count
                              ? buffer_extend(&replay->inputs->items, sizeof *input)
                              : NULL;
    if (!input)
        return false;
    *input = (struct input){.argument = replay->job->arguments[entry->argument],
                            .path = entry->path,
                            .member = entry->member,
                            .name = strdup(name),
                            .archive = entry->is_in_archive ? &some_archive : NULL,
                            .bundle = entry->is_bundle ? &some_bundle : NULL,
                            .is_shards = entry->is_shards,
                            .is_companion = entry->is_companion,
                            .format = entry->format,
                            .skipped = entry->skipped,
                            .fields = entry->fields};
    entry->path = entry->member = NULL;
    if (entry->has_companions)
        buffer_append(&input->companions, &(struct companion){0}, sizeof(struct companion));
    replay->result = (struct input_result){.input = input, .target = entry->target};
    return input->name &&
           load_policy(&replay->result.policy, json_array_get(policies, entry->policy));
}

static bool add_results(struct input_result *result, const struct journal_entry *entry)
{
    const size_t record_size = entry->format ? entry->format->record_size : 0;
    /* A part numbers its records by their offset, as if no damage came before its start. */
    const uint64_t shift =
        result->results.counts.records - (record_size ? entry->start / record_size : 0);
    for (size_t i = 0; i < BUFFER_COUNT(&entry->findings, struct finding); i++) {
        struct finding finding = BUFFER_ITEMS(&entry->findings, struct finding)[i];
        if (!finding.message || finding.rule == RULE_COUNT)
            return false;
        finding.path = result->input->path;
        finding.input = result->input;
        finding.record += finding.record == NO_RECORD ? 0 : shift;
        results_keep(&result->results, &finding);
    }
    results_merge(&result->results, &(struct results){.counts = entry->counts});
    return true;
}

static bool add_stats(struct input_result *result, struct journal_entry *entry)
{
    if (!entry->format)
        return true;
    void **stats = &entry->stats[family_index(entry->format->family)];
    if (result->stats)
        return *stats && stats_merge(entry->format->family, result->stats, *stats);
    result->stats = *stats;
    *stats = NULL;
    return true;
}

static bool replay_entry(struct replay *replay, struct journal_entry *entry, const json_t *policies)
{
    struct input_result *result = &replay->result;
    const struct counts *counts = &entry->counts;
    if (entry->start != replay->offset || counts->bad + counts->filtered > counts->records ||
        (entry->target && (!entry->format || entry->target->family != entry->format->family)) ||
        !(entry->start ? entry->format == result->input->format
                       : begin_input(replay, entry, policies)) ||
        !add_results(result, entry) || !add_stats(result, entry))
        return false;
    notices_copy(&result->input->notices, &entry->notices);
    replay->good_records += entry->skipped ? 0 : good_records(counts);
    replay->offset = entry->end;
    if (entry->end)
        return true;

    struct buffer loss = {0};
    buffer_print(&loss, entry->loss ? entry->loss : "");
    append_note(&replay->total->losses, &loss);
    const bool is_added = run_result_add(replay->total, result, replay->job, NULL);
    input_result_free(result);
    return is_added;
}

bool journal_replay(struct replay *replay, const json_t *saved, const json_t *policies)
{
    struct journal_entry entry = {0};
    const bool is_sound =
        state_load(&as_entry, &entry, saved) && replay_entry(replay, &entry, policies);
    results_clear(
        &(struct results){.findings = entry.findings,
                          .kept = (unsigned)BUFFER_COUNT(&entry.findings, struct finding)});
    notices_free(&entry.notices);
    totals_free(entry.stats);
    free(entry.path);
    free(entry.member);
    free(entry.name);
    free(entry.loss);
    return is_sound;
}
