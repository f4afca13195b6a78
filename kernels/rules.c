#include "kernels/rules/tables.h"

const struct rule_info *rule_info(enum rule rule)
{
    if (rule < FIRST_CONTENT_RULE)
        return &storage_rules[rule];
    return rule < FIRST_ARRAY_RULE ? &shogi_rules[rule] : &array_rules[rule];
}

enum rule rule_named(const char *name)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && strcmp(rule_info(rule)->name, name) != 0)
        rule++;
    return rule;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[SEVERITIES] = {"off", "warning", "error"};
    return names[severity];
}
