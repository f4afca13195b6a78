/* What can be wrong with an Lc0 record, beyond its chess position. */
#ifndef KERNELS_LC0_FAULTS_H
#define KERNELS_LC0_FAULTS_H

#include <stdint.h>

#include "kernels/chess/faults.h"

#define LC0_FAULT(index) (UINT64_C(1) << (CHESS_FAULT_COUNT + (index)))

#define LC0_UNKNOWN_VERSION LC0_FAULT(0)
#define LC0_FALSE_VERSION LC0_FAULT(1) /* That of another size. */
#define LC0_MIXED LC0_FAULT(2)
#define LC0_NON_FINITE LC0_FAULT(3)
#define LC0_TARGET_RANGE LC0_FAULT(4)
#define LC0_KLD_RANGE LC0_FAULT(5)
#define LC0_MOVE_RANGE LC0_FAULT(6)
#define LC0_POLICY_ORDER LC0_FAULT(7) /* Of a shard's indices. */
#define LC0_POLICY_RANGE LC0_FAULT(8)
#define LC0_POLICY_SUM LC0_FAULT(9)
#define LC0_POLICY_ILLEGAL LC0_FAULT(10)
#define LC0_WRONG_TRANSFORM LC0_FAULT(11)
#define LC0_REPETITION_PLANE LC0_FAULT(12)
#define LC0_HISTORY LC0_FAULT(13)
#define LC0_PLACEHOLDER LC0_FAULT(14)
#define LC0_GAME_BROKEN LC0_FAULT(15)
#define LC0_GAME_SEQUENCE LC0_FAULT(16)
#define LC0_FILTERED LC0_FAULT(17) /* It has no rule. */

#define LC0_FAULT_COUNT (CHESS_FAULT_COUNT + 17)
#define LC0_UNDECODABLE                                                                            \
    (CHESS_UNDECODABLE | LC0_UNKNOWN_VERSION | LC0_FALSE_VERSION | LC0_POLICY_ORDER)

#define LC0_FAULT_RULES                                                                            \
    CHESS_FAULT_RULES, RULE_UNKNOWN_VERSION, RULE_MIXED_VERSIONS, RULE_MIXED_VERSIONS,             \
        RULE_NON_FINITE, RULE_TARGET_RANGE, RULE_KLD_RANGE, RULE_MOVE_RANGE, RULE_POLICY_RANGE,    \
        RULE_POLICY_RANGE, RULE_POLICY_SUM, RULE_POLICY_ILLEGAL, RULE_TRANSFORM_MISMATCH,          \
        RULE_REPETITION_PLANE, RULE_HISTORY_MISMATCH, RULE_PLACEHOLDER, RULE_GAME_BROKEN,          \
        RULE_GAME_SEQUENCE

#endif
