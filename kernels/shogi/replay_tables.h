/* The look-up tables of the move prefilter. All are derived from the rules of legality.h. */
#ifndef KERNELS_SHOGI_REPLAY_TABLES_H
#define KERNELS_SHOGI_REPLAY_TABLES_H

#include "kernels/shogi/replay.h"

enum shogi_move_pattern {
    PATTERN_NONE,
    PATTERN_PAWN,
    PATTERN_KNIGHT,
    PATTERN_SILVER,
    PATTERN_GOLD,
    PATTERN_KING,
    PATTERN_LANCE,
    PATTERN_BISHOP,
    PATTERN_ROOK,
};

enum shogi_obstacle {
    OBSTACLE_FRIEND = 1,
    OBSTACLE_PIECE = 2,
    OBSTACLE_PAWN_FILE = 4,
    OBSTACLE_BEFORE_KING = 8, /* A pawn dropped here gives check, and may give mate. */
};

/* The direction of a move as the mover sees it. Left and right are not distinguished. */
enum shogi_heading {
    HEADING_AHEAD = 1,
    HEADING_AHEAD_SIDE = 2,
    HEADING_SIDE = 4,
    HEADING_BACK_SIDE = 8,
    HEADING_BACK = 16,
    HEADING_JUMP = 32,
};

/* The ways in which the mover's opponent can attack from a square: by step or slide, and in which
 * directions. */
enum shogi_threat {
    THREAT_STEP_AHEAD = 1,
    THREAT_STEP_AHEAD_SIDE = 2,
    THREAT_STEP_SIDE_OR_BACK = 4,
    THREAT_STEP_BACK_SIDE = 8,
    THREAT_SLIDE_AHEAD = 16,
    THREAT_SLIDE_SIDE_OR_BACK = 32,
    THREAT_SLIDE_DIAGONAL = 64,
    THREAT_OBSTRUCTS = 128, /* Set for any piece except the mover's king. */
};

enum {
    SHOGI_RAYS = 8,
    SHOGI_RAY_LENGTH = 8,
    SHOGI_RAY_LANES = SHOGI_RAYS * SHOGI_RAY_LENGTH,
};

/* An entry of `moves` has three parts. The low bits tell which piece types can make the move on an
 * empty board. Then come the obstacles that forbid it, and then its index in `paths`. */
enum {
    OBSTACLE_SHIFT = 16,
    PATH_SHIFT = 20,
    MAX_PATHS = 1024,
};

struct shogi_replay_tables {
    uint32_t moves[2][SHOGI_MOVE_VALUES];
    shogi_squares paths[MAX_PATHS]; /* The squares between two squares. Path 0 is empty. */
    uint16_t path_of[SHOGI_SQUARES][SHOGI_SQUARES];
    /* By attacking side, target and move pattern: where an attacker could stand on an empty
     * board. */
    shogi_squares origins[2][SHOGI_SQUARES][SHOGI_PATTERNS];
    shogi_squares bits[SHOGI_SQUARES];
    uint64_t keys[32][SHOGI_SQUARES + 1]; /* Hash keys by piece and square (81 is the hand). */
    /* By piece type: the headings of its steps and slides, and the ranks it must have ahead. */
    uint8_t steps[16], slides[16], ranks_needed[16];

    /* By square: the eight squares in each direction, with SHOGI_SQUARES past the edge. */
    _Alignas(SHOGI_RAY_LANES) uint8_t rays[SHOGI_SQUARES + 1][SHOGI_RAY_LANES];
    /* The inverse of `rays`, or 255 for a square that is on no ray. */
    uint8_t ray_lanes[SHOGI_SQUARES][SHOGI_MOVE_ENDS];
    /* By side to move: the threats that matter in each lane of `rays`, and each piece's threats. */
    uint8_t ray_threats[2][SHOGI_RAY_LANES], threats[2][32];
    uint8_t hand_places[2][16]; /* By side and kind: the offset of its hand count in a position. */
};

typedef const struct shogi_replay_tables *tables_ref;

tables_ref shogi_replay_tables(void);

#endif
