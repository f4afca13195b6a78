/* Lists every rule. The checks, the reports, `explain` and docs/rules.md all use this one table,
 * whose texts are in kernels/rules/. */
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
    /* Rules about how records are stored. */
    RULE_EMPTY_FILE,
    RULE_UNKNOWN_FORMAT,
    RULE_WRONG_FORMAT,
    RULE_UNREADABLE,
    RULE_TRUNCATED,
    RULE_CHECKSUM,
    RULE_MANIFEST,
    RULE_SHARD_MISSING,
    RULE_SHARD_STRAY,
    RULE_BAD_HEADER,
    RULE_TRAILING_DATA,
    RULE_APPENDED_DATA,
    RULE_SEVERAL_MEMBERS,
    RULE_TOO_LARGE,
    RULE_PICKLE,
    RULE_UNSAFE_NAME,
    RULE_REPEATED_NAME,
    RULE_LINK_CYCLE,
    RULE_GAP,
    RULE_GROWING,
    RULE_UNREAD_DATA,
    RULE_NEVER_WRITTEN,
    RULE_HARD_TO_LOAD,
    RULE_DRIFT,

    /* Rules that compare a record with all other records. */
    RULE_DUPLICATE,
    RULE_NEAR_DUPLICATE,
    RULE_LEAK,

    /* Rules about shogi records. Some apply to chess too. */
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
    RULE_CANDIDATE_ILLEGAL,
    RULE_CANDIDATE_REPEATED,
    RULE_VISITS_ZERO,
    RULE_SYNTAX,
    RULE_ONE_KING,
    RULE_NO_RESULT,
    RULE_OTHER_VARIANT,
    RULE_REPETITION,
    RULE_DECLARATION,
    RULE_GAME_EMPTY,
    RULE_RESULT_CONSTANT,
    RULE_MOVE_ENCODING,

    /* Rules about chess records. */
    RULE_PAWN_RANK,
    RULE_CASTLING_RIGHTS,
    RULE_EN_PASSANT,
    RULE_KING_MISMATCH,
    RULE_CHAIN_BROKEN,
    RULE_CLOCK_RANGE,
    RULE_PLY_MISMATCH,
    RULE_PLY_RANGE,
    RULE_NO_LEGAL_MOVE,
    RULE_BARE_KINGS,
    RULE_UNUSED_BITS,

    /* Rules about search policies and histories, in chess and Go. */
    RULE_POLICY_RANGE,
    RULE_POLICY_SUM,
    RULE_POLICY_ILLEGAL,
    RULE_TARGET_RANGE,
    RULE_HISTORY_MISMATCH,
    RULE_GAME_SEQUENCE,
    RULE_MIXED_VERSIONS,

    /* Rules about Lc0 records. */
    RULE_UNKNOWN_VERSION,
    RULE_TRANSFORM_MISMATCH,
    RULE_REPETITION_PLANE,
    RULE_GAME_BROKEN,
    RULE_PLACEHOLDER,
    RULE_KLD_RANGE,

    /* Rules about Go records. */
    RULE_OFF_BOARD,
    RULE_STONE_OVERLAP,
    RULE_NO_LIBERTY,
    RULE_FEATURE_MISMATCH,
    RULE_HISTORY_JUMP,
    RULE_ZERO_WEIGHT,

    /* Rules about arrays, tables and images. */
    RULE_SCHEMA_MISMATCH,
    RULE_COUNT_MISMATCH,
    RULE_SHAPE_MISMATCH,
    RULE_MISSING_PART,
    RULE_RECORD_CORRUPT,
    RULE_NON_FINITE,
    RULE_VALUE_RANGE,
    RULE_VALUE_SUM,
    RULE_OVERFLOW,
    RULE_SCALE_MISMATCH,
    RULE_ZERO_TAIL,
    RULE_LABEL_RANGE,
    RULE_LABEL_CONFLICT,
    RULE_LABELS_ONE_BASED,
    RULE_EMPTY_CLASS,
    RULE_LABELS_SORTED,
    RULE_CLASS_MISMATCH,
    RULE_CLASS_NAMES,
    RULE_HIDDEN_CLASS,
    RULE_EMPTY_FOLDER,
    RULE_LITTER,
    RULE_IMAGE_CORRUPT,
    RULE_IMAGE_UNLOADABLE,
    RULE_IMAGE_PARTIAL,
    RULE_IMAGE_ANIMATED,
    RULE_IMAGE_FLAW,
    RULE_IMAGE_LARGE,
    RULE_IMAGE_DEPTH,
    RULE_IMAGE_ALPHA,
    RULE_EXIF_ROTATION,
    RULE_WRONG_EXTENSION,
    RULE_CONSTANT_IMAGE,
    RULE_UNCHECKED,
    RULE_MASK_FORMAT,
    RULE_MASK_IGNORED,
    RULE_MASK_BINARY,
    RULE_ROW_LENGTH,
    RULE_WRONG_TYPE,
    RULE_BLANK_CELL,
    RULE_TEXT_COLUMN,
    RULE_MASK_VALUES,
    RULE_IMAGE_BLANK,
    RULE_IMAGE_UNUSUAL,

    /* Rules about annotated objects. */
    RULE_ANNOTATION_INVALID,
    RULE_ANNOTATION_FLAW,
    RULE_BOX_SIZE,
    RULE_BOX_OUTSIDE,
    RULE_BOX_OVERHANG,
    RULE_BOX_REPEATED,
    RULE_OBJECT_DROPPED,

    RULE_COUNT,
    NO_RULE = RULE_COUNT,
    FIRST_CONTENT_RULE = RULE_KING_SQUARE,
};

/* A fault is one bit that a check sets for a record, and it is reported under a rule. A family
 * lists its faults once, as X(FAULT, RULE) in a macro that takes X. Passing one of these macros as
 * X yields the faults' bit numbers, masks, rules or count. */
#define FAULT_NUMBER(fault, rule) fault##_NUMBER,
#define FAULT_MASK(fault, rule) fault = UINT64_C(1) << fault##_NUMBER,
#define FAULT_RULE(fault, rule) rule,
#define FAULT_COUNTED(fault, rule) +1 /* NOLINT(bugprone-macro-parentheses) */

struct rule_info {
    const char *name;
    enum severity severity;   /* The default, which a format or an option may override. */
    bool is_cured_by_writing; /* If so, clean and convert report the rule as a warning. */
    const char *summary, *harm, *cause, *cure;
    const char *as_error; /* Optional. It is appended to the message when the rule is an error. */
    /* Optional. It gives the likely cause when most records break the rule. */
    const char *widespread;
};

const struct rule_info *rule_info(enum rule rule);
/* Returns RULE_COUNT if no rule has that name. */
enum rule rule_named(const char *name);
const char *severity_name(enum severity severity);

#endif
