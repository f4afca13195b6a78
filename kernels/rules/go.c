#include "kernels/rules/tables.h"

const struct rule_info go_rules[RULE_COUNT] = {
    [RULE_OFF_BOARD] =
        {
            .name = "off-board",
            .severity = SEVERITY_ERROR,
            .summary = "A Go board is not a rectangle in the corner of its buffer, or a plane or a "
                       "target is set outside the board.",
            .harm = "The network pools over the board's points, so it sees wrong inputs, and "
                    "without any point the loss is NaN.",
            .cause = "A symmetry applied to the whole buffer, a wrong buffer size, or rows that "
                     "were never filled.",
            .cure = DROP_THEM,
        },
    [RULE_STONE_OVERLAP] =
        {
            .name = "stone-overlap",
            .severity = SEVERITY_ERROR,
            .summary = "One point of a Go board belongs to both sides.",
            .harm = NOT_FROM_PLAY,
            .cause = "Planes from different positions, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_NO_LIBERTY] =
        {
            .name = "no-liberty",
            .severity = SEVERITY_ERROR,
            .summary = "A group of Go stones has no liberty.",
            .harm = NOT_FROM_PLAY,
            .cause = "A capture that was not made, set-up stones, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_FEATURE_MISMATCH] =
        {
            .name = "feature-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "An input of a Go position, such as a liberty plane or a rule flag, is out "
                       "of range or contradicts the stones or the phase of the game.",
            .harm = "The network learns from inputs that the engine never gives it in play.",
            .cause =
                "A converter with another plane order, a fork for another game, or damaged bytes.",
            .cure = DROP_THEM,
            .widespread = "If this is from a fork of KataGo for another game, --format npz checks "
                          "it as plain arrays.",
        },
    [RULE_HISTORY_JUMP] =
        {
            .name = "history-jump",
            .severity = SEVERITY_WARNING,
            .summary = "Two consecutive positions in a Go record's history differ by something "
                       "other than a pass or one move with its captures.",
            .harm = "Little, if rare: the network sees a history that play does not give.",
            .cause = "Set-up stones, or two moves by one colour, in a converted SGF file.",
            .cure = "--deny history-jump drops them.",
        },
    [RULE_ZERO_WEIGHT] =
        {
            .name = "zero-weight",
            .severity = SEVERITY_WARNING,
            .summary = "A KataGo row has the weight 0.",
            .harm = "It fills a place in a batch and teaches nothing.",
            .cause = "A tool that switches rows off instead of removing them.",
            .cure = "--deny zero-weight drops them.",
        },
};
