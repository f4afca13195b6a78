#include "kernels/rules/tables.h"

const struct rule_info lc0_rules[RULE_COUNT] = {
    [RULE_UNKNOWN_VERSION] =
        {
            .name = "unknown-version",
            .severity = SEVERITY_ERROR,
            .summary = "An Lc0 record's version is not 3 to 7, or its input format is not 1 to 5, "
                       "132 or 133.",
            .harm = "Trainers stop, or skip the whole chunk.",
            .cause = "Damaged bytes, or a writer that is newer than this shardvet.",
            .cure = DROP_THEM,
        },
    [RULE_TRANSFORM_MISMATCH] =
        {
            .name = "transform-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "An Lc0 board is not flipped, mirrored and transposed as its input format "
                       "prescribes.",
            .harm = "The network is trained on a view that the engine never gives it.",
            .cause = "A faulty converter between input formats, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_REPETITION_PLANE] =
        {
            .name = "repetition-plane",
            .severity = SEVERITY_ERROR,
            .summary = "An Lc0 repetition plane is neither full nor empty.",
            .harm = "The network is trained on an input that the engine never gives it.",
            .cause = "Planes in the wrong order, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_GAME_BROKEN] =
        {
            .name = "game-broken",
            .severity = SEVERITY_ERROR,
            .summary = "Within an Lc0 game, a record's played move, board, history, castling "
                       "rights, clock or colour does not fit the records next to it.",
            .harm = "Its input or its move is wrong, and Lc0's rescorer may discard the game.",
            .cause = "A faulty converter, two games written to one file at once, or damaged bytes.",
            .cure = "`shardvet clean` drops these records, and keeps the rest of their games.",
        },
    [RULE_PLACEHOLDER] =
        {
            .name = "placeholder",
            .severity = SEVERITY_WARNING,
            .summary = "An Lc0 record is marked to be deleted.",
            .harm = "A trainer that ignores the mark learns from a position with no real search.",
            .cause = "Data that has not been through the rescorer.",
            .cure = "`shardvet clean --deny placeholder` drops these records.",
        },
    [RULE_KLD_RANGE] =
        {
            .name = "kld-range",
            .severity = SEVERITY_WARNING,
            .summary = "An Lc0 record's policy_kld is negative, infinite or NaN.",
            .harm = "A trainer that samples by policy_kld uses the record too often or never.",
            .cause = "Visits to a move whose prior was 0.",
            .cure = "`shardvet clean --deny kld-range` drops these records.",
        },
};
