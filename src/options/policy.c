#include "src/options/policy.h"

#include <stdio.h>

#define ALL_WARNINGS "warnings"

static const char *const option_names[SEVERITIES] = {"ignore", "warn", "deny"};

static bool choose(struct rule_choices *choices, const char *name, enum severity severity)
{
    if (severity == SEVERITY_ERROR && strcmp(name, ALL_WARNINGS) == 0) {
        choices->deny_warnings = true;
        return true;
    }
    const enum rule rule = rule_named(name);
    if (rule == RULE_COUNT)
        return false;
    choices->is_chosen[rule] = true;
    choices->severity[rule] = severity;
    return true;
}

struct advice advise_on_rule(const char *typed)
{
    struct spelling spelling = {.typed = typed};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        spelling_try(&spelling, rule_info(rule)->name);
    return spelling_advice(&spelling, "", "`shardvet explain` lists them");
}

bool rule_choices_add(struct rule_choices *choices, const char *names, enum severity severity,
                      struct error *err)
{
    for (const char *at = names;; at++) {
        char name[64];
        const size_t length = strcspn(at, ",");
        snprintf(name, sizeof name, "%.*s", (int)min_u64(length, sizeof name - 1), at);
        if (!choose(choices, name, severity))
            return fail(err, "there is no rule \"%s\"; %s", name, advise_on_rule(name).text);
        at += length;
        if (*at == '\0')
            return true;
    }
}

json_t *rule_choices_to_json(const struct rule_choices *choices)
{
    json_t *object = json_object();
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        json_t *names = json_array();
        if (severity == SEVERITY_ERROR && choices->deny_warnings)
            json_push(&names, json_string(ALL_WARNINGS));
        for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
            if (choices->is_chosen[rule] && choices->severity[rule] == severity)
                json_push(&names, json_string(rule_info(rule)->name));
        }
        if (names && json_array_size(names) == 0)
            json_decref(names);
        else
            json_put(&object, option_names[severity], names);
    }
    return object;
}

/* An unknown rule is ignored, because a later release may have written it. */
static struct rule_choices read_choices(const json_t *options)
{
    struct rule_choices choices = {0};
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        const json_t *names = json_object_get(options, option_names[severity]);
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            if (name)
                choose(&choices, name, severity);
        }
    }
    return choices;
}

enum severity default_severity(const struct format *format, enum rule rule)
{
    for (const struct severity_override *own = format ? format->severities : NULL;
         own && own->rule != NO_RULE; own++) {
        if (own->rule == rule)
            return own->severity;
    }
    return rule_info(rule)->severity;
}

static enum severity apply(const struct rule_choices *choices, enum rule rule,
                           enum severity severity)
{
    if (choices->is_chosen[rule])
        return choices->severity[rule];
    return choices->deny_warnings && severity == SEVERITY_WARNING ? SEVERITY_ERROR : severity;
}

enum rule rule_of_fault(const struct family *family, int bit)
{
    const fault_set fault = (fault_set)1 << bit;
    return (size_t)bit < family->faults.count ? family->faults.rules[bit]
           : fault == FAULT_DUPLICATE         ? RULE_DUPLICATE
           : fault == FAULT_CONFLICT          ? RULE_LABEL_CONFLICT
           : fault == FAULT_LEAK              ? RULE_LEAK
           : fault == FAULT_NEAR_DUPLICATE    ? RULE_NEAR_DUPLICATE
                                              : RULE_COUNT;
}

static void derive_fault_sets(struct policy *policy, const struct format *source,
                              const struct format *target)
{
    const struct family *family = source->family;
    for (int bit = 0; bit < 64; bit++) {
        const enum rule rule = rule_of_fault(family, bit);
        const enum severity severity = rule == RULE_COUNT ? SEVERITY_OFF : policy->severity[rule];
        policy->errors |= (fault_set)(severity == SEVERITY_ERROR) << bit;
        policy->warnings |= (fault_set)(severity == SEVERITY_WARNING) << bit;
    }
    policy->filtered = family->faults.filtered | FAULT_DUPLICATE | FAULT_LEAK | FAULT_LEFT_OUT |
                       FAULT_NEAR_DUPLICATE;
    policy->dropped = policy->errors | family->faults.undecodable | policy->filtered;
    if (target && (target != source || target == family->shards->format))
        policy->dropped |= target->write->unwritable;
}

struct policy policy_for(const struct rule_choices *choices, const struct format *source,
                         const json_t *stored_options, const struct format *target,
                         bool of_positions)
{
    const struct rule_choices stored = read_choices(stored_options);

    struct policy policy = {0};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const bool is_cured = target && rule_info(rule)->is_cured_by_writing;
        enum severity reading = is_cured ? SEVERITY_WARNING : default_severity(source, rule);
        reading = rule == RULE_LEAK && of_positions ? SEVERITY_WARNING : reading;
        /* A manifest's choices apply only to rules about content. Truncation that was ignored in
         * the source must still be reported in a shard. */
        if (rule >= FIRST_CONTENT_RULE)
            reading = apply(&stored, rule, reading);
        reading = apply(choices, rule, reading);
        const enum severity writing = target && !is_cured && rule != RULE_LEAK
                                          ? apply(choices, rule, default_severity(target, rule))
                                          : SEVERITY_OFF;
        policy.severity[rule] = reading > writing ? reading : writing;
    }
    if (source)
        derive_fault_sets(&policy, source, target);
    return policy;
}
