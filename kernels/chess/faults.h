/* What can be wrong with a chess record. */
#ifndef KERNELS_CHESS_FAULTS_H
#define KERNELS_CHESS_FAULTS_H

enum chess_fault {
    /* Whole files may carry these, so a screen's mark has room for them. */
    CHESS_MOVE_MISSING = 1 << 0,
    CHESS_CLOCK_RANGE = 1 << 1,
    CHESS_PLY_MISMATCH = 1 << 2,
    CHESS_BARE_KINGS = 1 << 3,
    CHESS_NO_LEGAL_MOVE = 1 << 4,
    CHESS_UNUSED_BITS = 1 << 5,
    CHESS_SCORE_RANGE = 1 << 6,

    CHESS_KING_SQUARE = 1 << 7,
    CHESS_POSITION_CODE = 1 << 8,
    CHESS_OVERFULL = 1 << 9, /* More than 32 pieces. */
    CHESS_MATERIAL = 1 << 10,
    CHESS_PAWN_RANK = 1 << 11,
    CHESS_KING_CAPTURABLE = 1 << 12,
    CHESS_TOO_MANY_CHECKERS = 1 << 13,
    CHESS_CASTLING_RIGHTS = 1 << 14,
    CHESS_EN_PASSANT = 1 << 15,
    CHESS_MOVE_ILLEGAL = 1 << 16,
    CHESS_RESULT_RANGE = 1 << 17,
    CHESS_KING_MISMATCH = 1 << 18,
    CHESS_PLY_RANGE = 1 << 19,
    CHESS_SYNTAX = 1 << 20,
    CHESS_FIELD_MISSING = 1 << 21,

    /* These have no rule. */
    CHESS_FILTERED = 1 << 22,
};

enum {
    CHESS_FAULT_COUNT = 22,
    CHESS_SCREENED_FAULTS = (1 << 7) - 1,
    CHESS_LOOK_CLOSER = 1 << 7, /* The mark of a record with any other fault. */
    /* With one of these there is no position to look at. */
    CHESS_UNDECODABLE = CHESS_KING_SQUARE | CHESS_POSITION_CODE | CHESS_OVERFULL | CHESS_SYNTAX,
};

/* The rule of each bit, to start a family's table with. */
#define CHESS_FAULT_RULES                                                                          \
    RULE_MOVE_MISSING, RULE_CLOCK_RANGE, RULE_PLY_MISMATCH, RULE_BARE_KINGS, RULE_NO_LEGAL_MOVE,   \
        RULE_UNUSED_BITS, RULE_SCORE_RANGE, RULE_KING_SQUARE, RULE_POSITION_CODE,                  \
        RULE_PIECE_COUNT, RULE_PIECE_COUNT, RULE_PAWN_RANK, RULE_KING_CAPTURABLE,                  \
        RULE_TOO_MANY_CHECKERS, RULE_CASTLING_RIGHTS, RULE_EN_PASSANT, RULE_MOVE_ILLEGAL,          \
        RULE_RESULT_RANGE, RULE_KING_MISMATCH, RULE_PLY_RANGE, RULE_SYNTAX, RULE_FIELD_MISSING

#endif
