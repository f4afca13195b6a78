#include "kernels/rules/tables.h"

const struct rule_info policy_rules[RULE_COUNT] = {
    [RULE_POLICY_RANGE] =
        {
            .name = "policy-range",
            .severity = SEVERITY_ERROR,
            .summary = "A policy entry is neither a valid probability or visit count nor the value "
                       "that marks an illegal move.",
            .harm = "The loss treats it as a probability, and may become NaN.",
            .cause = "Uninitialised memory, an overflow, or logits in place of probabilities.",
            .cure = DROP_THEM,
        },
    [RULE_POLICY_SUM] =
        {
            .name = "policy-sum",
            .severity = SEVERITY_ERROR,
            .summary = "A policy does not add up to 1, or has no weight at all.",
            .harm = "The record gets the wrong weight, and normalising an empty policy divides by "
                    "zero.",
            .cause =
                "A search stopped before its first playout, or moves masked after normalising.",
            .cure = DROP_THEM,
        },
    [RULE_POLICY_ILLEGAL] =
        {
            .name = "policy-illegal",
            .severity = SEVERITY_ERROR,
            .summary = "A policy or an action chooses a move that cannot be played, a mask allows "
                       "no move, or an Lc0 policy does not list exactly the legal moves.",
            .harm = "The network silently learns a wrong target and a wrong mask.",
            .cause =
                "A policy from another position, or one that was turned or mirrored differently "
                "from its board, as by the rescorer of Lc0 0.32 for input formats 3 and up.",
            .cure = DROP_THEM,
        },
    [RULE_TARGET_RANGE] =
        {
            .name = "target-range",
            .severity = SEVERITY_ERROR,
            .summary = "A value, an action, a weight or another target lies outside its range, or "
                       "contradicts a related one.",
            .harm = "The loss is given probabilities that are negative or above 1.",
            .cause = "A faulty rescorer or converter, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_HISTORY_MISMATCH] =
        {
            .name = "history-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "A record's earlier positions or moves do not lead to its current position.",
            .harm = NOT_FROM_PLAY,
            .cause = "A history buffer shared between games, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_GAME_SEQUENCE] =
        {
            .name = "game-sequence",
            .severity = SEVERITY_WARNING,
            .summary = "Within a game, a record skips plies, or its result, countdown or move does "
                       "not follow as it should.",
            .harm =
                "None if the data was cleaned or rescored. Otherwise some value targets are wrong.",
            .cause = "Dropped records, a rescorer that corrects results after blunders, or a "
                     "result with the wrong sign.",
            .cure = "--ignore game-sequence, for data that was cleaned or rescored. Under --deny "
                    "game-sequence, `shardvet clean` ends each game at its first break.",
        },
    [RULE_MIXED_VERSIONS] =
        {
            .name = "mixed-versions",
            .severity = SEVERITY_WARNING,
            .summary = "One file holds records of several versions or input formats.",
            .harm = "A field means different things from record to record, or the trainer splits "
                    "the file at the wrong offsets.",
            .cause = "Files that were joined, or older rows padded to a newer layout.",
            .cure = "Keep each version in files of its own.",
        },
};
