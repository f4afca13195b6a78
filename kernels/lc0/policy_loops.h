/* Declares the AVX2 and AVX-512 forms of the loops in policy.c. */
#ifndef KERNELS_LC0_POLICY_LOOPS_H
#define KERNELS_LC0_POLICY_LOOPS_H

#include "kernels/lc0/policy.h"

/* The moves from one square have consecutive indices, in the order of their destinations. */
struct lc0_origin {
    uint64_t targets;
    unsigned first_index;
};

/* The destinations of each piece, after the record's transform has been applied. */
struct lc0_reach {
    size_t count;
    struct lc0_piece_reach {
        const struct lc0_origin *origin;
        uint64_t targets;
    } pieces[CHESS_SQUARES];
};

void lc0_add_reach_avx2(const struct lc0_reach *reach, struct lc0_moves *moves);
void lc0_find_listed_avx2(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed);
/* Also writes the indices of the listed moves, and returns their count. */
size_t lc0_list_listed_avx512(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed,
                              uint16_t indices[LC0_MOVES]);

#endif
