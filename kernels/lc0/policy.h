/* Converts between moves and Lc0's 1858 policy indices. Positions and moves are in the mover's
 * frame; see board.h. */
#ifndef KERNELS_LC0_POLICY_H
#define KERNELS_LC0_POLICY_H

#include "kernels/compute.h"
#include "kernels/lc0/board.h"

enum {
    LC0_MOVE_WORDS = (LC0_MOVES + 63) / 64,
};

struct lc0_moves {
    uint64_t words[LC0_MOVE_WORDS];
};

static inline bool lc0_moves_have(const struct lc0_moves *moves, unsigned index)
{
    return moves->words[index / 64] >> index % 64 & 1;
}

static inline void lc0_moves_add(struct lc0_moves *moves, unsigned index)
{
    moves->words[index / 64] |= UINT64_C(1) << index % 64;
}

/* Writes the indices in rising order, and returns their count. */
size_t lc0_moves_list(const struct lc0_moves *moves, uint16_t indices[LC0_MOVES]);

static inline float lc0_probability(const uint8_t *policy, unsigned index)
{
    return lc0_load_float(policy + index * sizeof(float));
}

/* Returns the move that `index` names in this position, whether legal or not. `index` must be below
 * LC0_MOVES. */
unsigned lc0_move_of_index(const struct chess_position *position, unsigned transform,
                           unsigned index);
void lc0_legal_moves(enum simd_level simd, const struct chess_position *position,
                     unsigned transform, struct lc0_moves *moves);
/* Tells whether a move that lc0_legal_moves omits could still be legal. A record may leave open
 * which rook castles, and without a history it does not show the en-passant square. */
bool lc0_may_be_legal(const struct lc0_sample *sample, const struct chess_position *position,
                      unsigned index);
/* Finds the policy entries that differ from the mark of an illegal move. Writes them to `listed`
 * and, in rising order, to `indices`, and returns their count. It is fastest if all of them are in
 * `likely`. */
size_t lc0_listed_moves(enum simd_level simd, const uint8_t *policy, enum lc0_mark mark,
                        const struct lc0_moves *likely, struct lc0_moves *listed,
                        uint16_t indices[LC0_MOVES]);

#endif
