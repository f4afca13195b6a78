/* Declares the parts of the rule table. Each part fills in its own rules, and leaves the other
 * entries zeroed. */
#ifndef KERNELS_RULES_TABLES_H
#define KERNELS_RULES_TABLES_H

#include "kernels/rules.h"

#define DROP_THEM "`shardvet clean` drops these records."
#define NOT_FROM_PLAY "Play cannot reach this position, so the network learns from noise."
#define DAMAGED_OR_EDITED "Damaged bytes, an illegal move applied earlier, or a hand-made opening."

extern const struct rule_info storage_rules[RULE_COUNT];
extern const struct rule_info dataset_rules[RULE_COUNT];
extern const struct rule_info shogi_rules[RULE_COUNT];
extern const struct rule_info chess_rules[RULE_COUNT];
extern const struct rule_info policy_rules[RULE_COUNT];
extern const struct rule_info lc0_rules[RULE_COUNT];
extern const struct rule_info go_rules[RULE_COUNT];
extern const struct rule_info array_rules[RULE_COUNT];
extern const struct rule_info image_rules[RULE_COUNT];
extern const struct rule_info object_rules[RULE_COUNT];
extern const struct rule_info csv_rules[RULE_COUNT];

#endif
