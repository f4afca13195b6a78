/* Works out each rule's severity for one input, and from that which records are dropped. */
#ifndef SRC_OPTIONS_POLICY_H
#define SRC_OPTIONS_POLICY_H

#include "base/error.h"
#include "base/spelling.h"
#include "formats/format.h"

/* The severities that --ignore, --warn and --deny chose. */
struct rule_choices {
    bool is_chosen[RULE_COUNT];
    enum severity severity[RULE_COUNT];
    bool deny_warnings; /* This does not affect a rule that was chosen by name. */
};

/* Suggests the rule that a misspelt name probably meant. */
struct advice advise_on_rule(const char *typed);
/* `names` are separated by commas. */
bool rule_choices_add(struct rule_choices *choices, const char *names, enum severity severity,
                      struct error *err);
json_t *rule_choices_to_json(const struct rule_choices *choices);

/* A NULL format gives the rule's own severity. */
enum severity default_severity(const struct format *format, enum rule rule);

struct policy {
    enum severity severity[RULE_COUNT];
    fault_set errors, warnings;
    fault_set filtered; /* Faults that leave a record out without making it bad. */
    fault_set dropped;  /* `filtered`, `errors`, and faults that prevent writing. */
};

/* `stored_options` come from a manifest. They, `source` and `target` may each be NULL. */
struct policy policy_for(const struct rule_choices *choices, const struct format *source,
                         const json_t *stored_options, const struct format *target,
                         bool of_positions);
/* Returns RULE_COUNT for a fault that has no rule. */
enum rule rule_of_fault(const struct family *family, int bit);

#endif
