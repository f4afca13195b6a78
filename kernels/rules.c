#include "kernels/rules/tables.h"

static const struct rule_info *const tables[] = {
    storage_rules, dataset_rules, shogi_rules, chess_rules, policy_rules, lc0_rules,
    go_rules,      array_rules,   image_rules, csv_rules,   object_rules,
};

const struct rule_info *rule_info(enum rule rule)
{
    const struct rule_info *const *table = tables;
    while (!(*table)[rule].name)
        table++;
    return &(*table)[rule];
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
