/* Replays a game, and checks the played move and the candidates in each position. A prefilter
 * accepts most legal moves with a few table look-ups, and the rules of legality.h decide the
 * rest. */
#ifndef KERNELS_SHOGI_REPLAY_H
#define KERNELS_SHOGI_REPLAY_H

#include "kernels/compute.h"
#include "kernels/shogi/candidates.h"

/* A bitboard, with one bit for each square. */
__extension__ typedef unsigned __int128 shogi_squares;

enum {
    SHOGI_MOVE_VALUES = 1 << 15,
    SHOGI_MOVE_ENDS = 128, /* The number of values that a 7-bit origin or destination has. */
    SHOGI_PATTERNS = 9,
    SHOGI_REPETITION_SLOTS = 2048,
};

/* Zero this once, and then use it for any number of games. */
struct shogi_replay {
    union {
        struct shogi_position position;
        uint8_t padded[SHOGI_MOVE_ENDS]; /* Makes vector loads and any 7-bit index safe. */
    };

    /* From here to `occupied`, the members are kept up to date by bitboards.c. The AVX-512 code
     * does not use them. The first index is the side. */
    uint8_t movers[2][SHOGI_MOVE_ENDS];          /* By origin: the piece type, or 0 for a king. */
    uint8_t obstacles[2][SHOGI_MOVE_ENDS];       /* By destination: enum shogi_obstacle bits. */
    shogi_squares by_pattern[2][SHOGI_PATTERNS]; /* The pieces with each move pattern. */
    shogi_squares occupied;

    uint64_t hash;
    const struct shogi_replay_tables *tables;
    enum simd_level simd;
    bool is_prefiltered; /* False if the first position lacks a king or breaks a rule. */
    uint8_t stamp;
    uint8_t listed[SHOGI_MOVE_VALUES]; /* By move: the stamp of the last list that had it. */
    uint64_t games;
    uint64_t repetitions[SHOGI_REPETITION_SLOTS];
};

/* Finds the kings of a position that was parsed from text, and returns the position's faults. Every
 * square must hold 0 or a valid piece. */
uint32_t shogi_check_parsed_position(struct shogi_position *position);
/* Plays a move, which must be in range. If it is illegal, the new position is meaningless. */
void shogi_play(struct shogi_position *position, unsigned move);

/* Starts a new game. The position must have no SHOGI_UNDECODABLE fault. */
void shogi_replay_start(struct shogi_replay *replay, const struct shogi_position *position,
                        enum simd_level simd);
/* Does the same for a position that has both kings, and that is known to break no rule. */
void shogi_replay_start_sound(struct shogi_replay *replay, const struct shogi_position *position,
                              enum simd_level simd);
/* Returns the faults of the played move and of the candidates in the current position. */
uint32_t shogi_replay_check(struct shogi_replay *replay, unsigned move,
                            struct shogi_candidates candidates);
/* Advances the replay by a move, which must be legal. */
void shogi_replay_play(struct shogi_replay *replay, unsigned move);
/* Counts the current position, and returns how often it has occurred in this game, up to 7. */
unsigned shogi_replay_count_repetition(struct shogi_replay *replay);

#endif
