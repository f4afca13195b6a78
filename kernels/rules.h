/* The one table of rules, behind the checks, the reports, `explain` and docs/rules.md. */
#ifndef KERNELS_RULES_H
#define KERNELS_RULES_H

#include "base/bytes.h"

enum severity {
    SEVERITY_OFF,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITIES,
};

enum rule {
    /* About how records are stored. */
    RULE_EMPTY_FILE,
    RULE_UNKNOWN_FORMAT,
    RULE_UNREADABLE,
    RULE_TRUNCATED,
    RULE_CHECKSUM,
    RULE_MANIFEST,
    RULE_SHARD_MISSING,
    RULE_SHARD_STRAY,

    /* About what they hold. */
    RULE_KING_SQUARE,
    RULE_POSITION_CODE,
    RULE_PIECE_COUNT,
    RULE_DEAD_PIECE,
    RULE_NIFU,
    RULE_KING_CAPTURABLE,
    RULE_TOO_MANY_CHECKERS,
    RULE_HANDICAP,
    RULE_HAND_ORDER,
    RULE_MOVE_MISSING,
    RULE_MOVE_RANGE,
    RULE_MOVE_ILLEGAL,
    RULE_RESULT_RANGE,
    RULE_RESULT_FLAGS,
    RULE_SCORE_RANGE,
    RULE_SCORE_MARKER,
    RULE_SCORE_RESULT,
    RULE_SCORE_SIGN,
    RULE_PADDING,
    RULE_LABEL_MISMATCH,
    RULE_FIELD_MISSING,

    RULE_COUNT,
    FIRST_CONTENT_RULE = RULE_KING_SQUARE,
};

struct rule_info {
    const char *name;
    enum severity severity; /* Unless a format or an option says otherwise. */
    const char *summary, *harm, *cause, *cure;
    const char *as_error;   /* Ends the message where the rule is an error. Optional. */
    const char *widespread; /* What it probably means when most records break it. Optional. */
};

extern const struct rule_info rule_table[RULE_COUNT];

/* Returns RULE_COUNT if there is none. */
enum rule rule_named(const char *name);
const char *severity_name(enum severity severity);

#endif
