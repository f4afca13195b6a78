/* What the replay's screen looks up. All of it is derived from the rules of legality.h. */
#ifndef KERNELS_SHOGI_REPLAY_TABLES_H
#define KERNELS_SHOGI_REPLAY_TABLES_H

#include "kernels/shogi/replay.h"

enum shogi_gait {
    GAIT_NONE,
    GAIT_PAWN,
    GAIT_KNIGHT,
    GAIT_SILVER,
    GAIT_GOLD,
    GAIT_KING,
    GAIT_LANCE,
    GAIT_BISHOP,
    GAIT_ROOK,
};

enum shogi_obstacle {
    OBSTACLE_FRIEND = 1,
    OBSTACLE_PIECE = 2,
    OBSTACLE_PAWN_FILE = 4,
    OBSTACLE_BEFORE_KING = 8, /* A pawn dropped here checks, and may mate. */
};

/* From the mover's view, with left and right alike. */
enum shogi_heading {
    HEADING_AHEAD = 1,
    HEADING_AHEAD_SIDE = 2,
    HEADING_SIDE = 4,
    HEADING_BACK_SIDE = 8,
    HEADING_BACK = 16,
    HEADING_JUMP = 32,
};

/* How the mover's opponent attacks from a square: by step or slide, and in which headings. */
enum shogi_threat {
    THREAT_STEP_AHEAD = 1,
    THREAT_STEP_AHEAD_SIDE = 2,
    THREAT_STEP_SIDE_OR_BACK = 4,
    THREAT_STEP_BACK_SIDE = 8,
    THREAT_SLIDE_AHEAD = 16,
    THREAT_SLIDE_SIDE_OR_BACK = 32,
    THREAT_SLIDE_DIAGONAL = 64,
    THREAT_OBSTRUCTS = 128, /* Any piece but the mover's king. */
};

enum {
    SHOGI_RAYS = 8,
    SHOGI_RAY_LENGTH = 8,
    SHOGI_RAY_LANES = SHOGI_RAYS * SHOGI_RAY_LENGTH,
};

/* A move's entry holds a bit for each type that can make it on an empty board, then the obstacles
 * that concern it, and then its path. */
enum {
    OBSTACLE_SHIFT = 16,
    PATH_SHIFT = 20,
    MAX_PATHS = 1024,
};

struct shogi_replay_tables {
    uint32_t moves[2][SHOGI_MOVE_VALUES];
    shogi_squares paths[MAX_PATHS]; /* The squares between two others. The first is empty. */
    uint16_t path_of[SHOGI_SQUARES][SHOGI_SQUARES];
    /* By the attackers' side and their target: where they could stand on an empty board. */
    shogi_squares origins[2][SHOGI_SQUARES][SHOGI_GAITS];
    shogi_squares bits[SHOGI_SQUARES];
    uint64_t keys[32][SHOGI_SQUARES + 1]; /* By piece and square; the last is the hand. */
    /* By type: its headings for one square and for more, and the ranks it must have ahead. */
    uint8_t steps[16], slides[16], ranks_needed[16];

    /* The squares in each direction from a square. Past the edge is SHOGI_SQUARES. */
    _Alignas(SHOGI_RAY_LANES) uint8_t rays[SHOGI_SQUARES + 1][SHOGI_RAY_LANES];
    uint8_t ray_lanes[SHOGI_SQUARES][SHOGI_MOVE_ENDS]; /* The reverse; 255 if on no ray. */
    /* By the side to move: the threats that count in each lane, and those of each piece; */
    uint8_t ray_threats[2][SHOGI_RAY_LANES], threats[2][32];
    uint8_t hand_places[2][16]; /* and, by kind, the byte of a position that counts its hand. */
};

typedef const struct shogi_replay_tables *tables_ref;

tables_ref shogi_replay_tables(void);

#endif
