/* Follows a game, and screens many moves in each position at a few table look-ups apiece. What the
 * screen cannot vouch for goes to the rules of legality.h. */
#ifndef KERNELS_SHOGI_REPLAY_H
#define KERNELS_SHOGI_REPLAY_H

#include "kernels/compute.h"
#include "kernels/shogi/candidates.h"

/* One bit for each square. */
__extension__ typedef unsigned __int128 shogi_squares;

enum {
    SHOGI_MOVE_VALUES = 1 << 15,
    SHOGI_MOVE_ENDS = 128, /* What seven bits can name. */
    SHOGI_GAITS = 9,
    SHOGI_RECALLED_POSITIONS = 2048,
};

/* Starts as zeros, and serves one game after another. */
struct shogi_replay {
    union {
        struct shogi_position position;
        uint8_t padded[SHOGI_MOVE_ENDS]; /* For vectors, and for any origin to index. */
    };

    /* The mirror of the position, which AVX-512 does without. By side: */
    uint8_t movers[2][SHOGI_MOVE_ENDS];    /* by origin, the type there, unless a king; */
    uint8_t obstacles[2][SHOGI_MOVE_ENDS]; /* by destination, what may forbid going there; */
    shogi_squares by_gait[2][SHOGI_GAITS]; /* and the pieces by how they attack. */
    shogi_squares occupied;

    uint64_t hash;
    const struct shogi_replay_tables *tables;
    enum simd_level simd;
    bool is_prefiltered; /* Not with a king missing or in reach. */
    uint8_t stamp;
    uint8_t listed[SHOGI_MOVE_VALUES]; /* The stamp of the last list that had the move. */
    uint64_t games;
    uint64_t recalled[SHOGI_RECALLED_POSITIONS];
};

/* For a position from text, whose pieces are valid codes. Finds its kings, and returns its faults.
 */
uint32_t shogi_settle_position(struct shogi_position *position);
/* The move is in range. If it is illegal, the position afterwards is meaningless. */
void shogi_play(struct shogi_position *position, unsigned move);

/* The position is decodable. */
void shogi_replay_start(struct shogi_replay *replay, const struct shogi_position *position,
                        enum simd_level simd);
/* The faults of the played move and of the candidates. */
uint32_t shogi_replay_check(struct shogi_replay *replay, unsigned move,
                            struct shogi_candidates candidates);
/* The move is legal. */
void shogi_replay_play(struct shogi_replay *replay, unsigned move);
/* Counts the position, and returns how often the game has had it, up to 7. */
unsigned shogi_replay_recall(struct shogi_replay *replay);

#endif
