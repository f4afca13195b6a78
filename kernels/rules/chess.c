#include "kernels/rules/tables.h"

const struct rule_info chess_rules[RULE_COUNT] = {
    [RULE_PAWN_RANK] =
        {
            .name = "pawn-rank",
            .severity = SEVERITY_ERROR,
            .summary = "A chess pawn stands on the first or the last rank.",
            .harm = NOT_FROM_PLAY,
            .cause = "A promotion that was not carried out, or damaged bytes.",
            .cure = DROP_THEM,
        },
    [RULE_CASTLING_RIGHTS] =
        {
            .name = "castling-rights",
            .severity = SEVERITY_ERROR,
            .summary = "A castling right lacks its king or its rook, or is a Chess960 right in a "
                       "format that stores only standard rights.",
            .harm =
                "Readers replay the game wrongly from there, or learn from an impossible input.",
            .cause = "Rights that were not cleared after a move or a capture, or Chess960 games.",
            .cure = "`shardvet clean` drops these records. For Chess960 in the Stockfish formats, "
                    "have the writer clear the rights.",
        },
    [RULE_EN_PASSANT] =
        {
            .name = "en-passant",
            .severity = SEVERITY_ERROR,
            .summary =
                "The en-passant square does not lie behind a pawn that has just made two steps.",
            .harm = "Readers take a pawn that is not there.",
            .cause = "A square left over from the move before, or one seen from the wrong side.",
            .cure = DROP_THEM,
        },
    [RULE_KING_MISMATCH] =
        {
            .name = "king-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "A bullet record's king squares are not where its board has the kings.",
            .harm = "The trainer picks its input buckets by these bytes, and a value above 63 "
                    "makes it read out of bounds.",
            .cause = "A converter that did not mirror the opponent's square, or damaged bytes.",
            .cure = DROP_THEM,
            .widespread = "The file is probably marlinformat, which has the same size and board, "
                          "and is not read. Convert it to bulletformat first.",
        },
    [RULE_CHAIN_BROKEN] =
        {
            .name = "chain-broken",
            .severity = SEVERITY_ERROR,
            .summary = "A binpack chain cannot be decoded, so the rest of its block is lost.",
            .harm =
                "The trainer's decoder has no bounds checks, and crashes or makes up positions.",
            .cause =
                "Damaged bytes, or rarely the en-passant rule of writers from before June 2021.",
            .cure = "`shardvet clean` drops that chain and the rest of its block, and goes on at "
                    "the next.",
        },
    [RULE_CLOCK_RANGE] =
        {
            .name = "clock-range",
            .severity = SEVERITY_WARNING,
            .summary = "The halfmove clock is past the fifty-move rule.",
            .harm = "The game could have been claimed as a draw, and the input lies outside its "
                    "usual range.",
            .cause = "A generator that ignores the fifty-move rule, or games between people.",
            .cure = "--deny clock-range drops them.",
        },
    [RULE_PLY_MISMATCH] =
        {
            .name = "ply-mismatch",
            .severity = SEVERITY_WARNING,
            .summary = "The ply's parity is not that of the side to move, or the halfmove clock "
                       "exceeds it.",
            .harm = "Trainers that skip early plies skip the wrong records.",
            .cause = "Plies counted from 1, or from the end of an opening book.",
            .cure = "--ignore ply-mismatch, if that is how your writer counts.",
        },
    [RULE_PLY_RANGE] =
        {
            .name = "ply-range",
            .severity = SEVERITY_WARNING,
            .summary = "The ply is above 16,383, which is the most that a binpack holds.",
            .harm = "None in training, but it hints at a damaged record.",
            .cause = "Damaged or uninitialised bytes.",
            .cure =
                "Conversions to binpack leave these out; --deny ply-range drops them everywhere.",
        },
    [RULE_NO_LEGAL_MOVE] =
        {
            .name = "no-legal-move",
            .severity = SEVERITY_WARNING,
            .summary = "The side to move is mated or stalemated.",
            .harm = "The game is over, so the score does not come from a search.",
            .cause = "A writer that also stores the last position of each game.",
            .cure = "--deny no-legal-move drops them.",
        },
    [RULE_BARE_KINGS] =
        {
            .name = "bare-kings",
            .severity = SEVERITY_WARNING,
            .summary = "Only the two kings are left.",
            .harm = "The game is over, and there is nothing to learn.",
            .cause = "A generator that does not stop at a dead position.",
            .cure = "--deny bare-kings drops them.",
        },
    [RULE_UNUSED_BITS] =
        {
            .name = "unused-bits",
            .severity = SEVERITY_WARNING,
            .summary = "Bits that follow a packed chess position are not zero.",
            .harm = "None in training, but it hints at a damaged record.",
            .cause = "A buffer that was not cleared, or a lost piece.",
            .cure = "--deny unused-bits drops them.",
        },
};
