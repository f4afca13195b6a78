/* The parts of the rule table. Each fills in its own rules, and leaves the others' places empty. */
#ifndef KERNELS_RULES_TABLES_H
#define KERNELS_RULES_TABLES_H

#include "kernels/rules.h"

#define DROP_THEM "`shardvet clean` drops these records."

extern const struct rule_info storage_rules[FIRST_CONTENT_RULE];
extern const struct rule_info shogi_rules[FIRST_ARRAY_RULE];
extern const struct rule_info array_rules[RULE_COUNT];

#endif
