/* What can be wrong with one shogi record, as bits. */
#ifndef KERNELS_SHOGI_FAULTS_H
#define KERNELS_SHOGI_FAULTS_H

enum shogi_fault {
    /* Whole files carry these three, so every screen decides them itself. */
    SHOGI_HANDICAP = 1 << 0,
    SHOGI_HAND_ORDER = 1 << 1,
    SHOGI_MOVE_MISSING = 1 << 2,

    SHOGI_KING_SQUARE = 1 << 3,
    SHOGI_POSITION_CODE = 1 << 4,
    SHOGI_PIECE_COUNT = 1 << 5,
    SHOGI_DEAD_PIECE = 1 << 6,
    SHOGI_NIFU = 1 << 7,
    SHOGI_KING_CAPTURABLE = 1 << 8,
    SHOGI_TOO_MANY_CHECKERS = 1 << 9,
    SHOGI_MOVE_RANGE = 1 << 10,
    SHOGI_MOVE_ILLEGAL = 1 << 11,

    SHOGI_RESULT_RANGE = 1 << 12,
    SHOGI_RESULT_FLAGS = 1 << 13,
    SHOGI_SCORE_RANGE = 1 << 14,
    SHOGI_SCORE_MARKER = 1 << 15,
    SHOGI_SCORE_RESULT = 1 << 16,
    SHOGI_PADDING = 1 << 17,
    SHOGI_LABEL_MISMATCH = 1 << 18,
    SHOGI_FIELD_MISSING = 1 << 19,

    SHOGI_CANDIDATE_ILLEGAL = 1 << 20,
    SHOGI_CANDIDATE_REPEATED = 1 << 21,
    SHOGI_VISITS_ZERO = 1 << 22,
    SHOGI_SYNTAX = 1 << 23,
    SHOGI_ONE_KING = 1 << 24,
    SHOGI_NO_RESULT = 1 << 25,
    SHOGI_REPETITION = 1 << 26,
    SHOGI_DECLARATION = 1 << 27,
    SHOGI_GAME_EMPTY = 1 << 28,

    /* These two have no rule. */
    SHOGI_SPOILT = 1 << 29, /* Its game has a move that cannot be played. */
    SHOGI_FILTERED = 1 << 30,
};

enum {
    SHOGI_FAULT_COUNT = 29,
    SHOGI_SCREENED_FAULTS = SHOGI_HANDICAP | SHOGI_HAND_ORDER | SHOGI_MOVE_MISSING,
    /* With one of these there is no position to look at. */
    SHOGI_UNDECODABLE = SHOGI_KING_SQUARE | SHOGI_POSITION_CODE | SHOGI_PIECE_COUNT,
    /* A record with one of these has no faithful form in another format. */
    SHOGI_UNENCODABLE = SHOGI_UNDECODABLE | SHOGI_MOVE_RANGE | SHOGI_RESULT_RANGE | SHOGI_ONE_KING,
    /* Nor has one with these in a format of games, where a lone king is no trouble. */
    SHOGI_UNPLAYABLE = (SHOGI_UNENCODABLE & ~SHOGI_ONE_KING) | SHOGI_MOVE_ILLEGAL,
    SHOGI_UNREPLAYABLE = SHOGI_UNDECODABLE | SHOGI_SYNTAX | SHOGI_SPOILT,
};

#endif
