/* Lc0's 1858 move indices. Positions and moves are in the mover's frame. */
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

/* The move that an index below LC0_MOVES names in this position, legal or not. */
unsigned lc0_move_of_index(const struct chess_position *position, unsigned transform,
                           unsigned index);
void lc0_legal_moves(enum simd_level simd, const struct chess_position *position,
                     unsigned transform, struct lc0_moves *moves);
/* Whether a move that is not among those may be legal by what the record leaves open: which rook
 * castles, or an en-passant square where there is no history. */
bool lc0_may_be_legal(const struct lc0_sample *sample, const struct chess_position *position,
                      unsigned index);
/* The entries that are not the mark, as a set and as lc0_moves_list gives them. It is quick if all
 * of them are among the `likely`. */
size_t lc0_listed_moves(enum simd_level simd, const uint8_t *policy, enum lc0_mark mark,
                        const struct lc0_moves *likely, struct lc0_moves *listed,
                        uint16_t indices[LC0_MOVES]);

#endif
