/* The loops of policy.c that wider instructions do without branches. */
#ifndef KERNELS_LC0_POLICY_LOOPS_H
#define KERNELS_LC0_POLICY_LOOPS_H

#include "kernels/lc0/policy.h"

/* The indices of one origin follow each other, in the order of their targets. */
struct lc0_origin {
    uint64_t targets;
    unsigned first_index;
};

/* Where each piece may go, on the board as the policy has it. */
struct lc0_reach {
    size_t count;
    struct lc0_piece_reach {
        const struct lc0_origin *origin;
        uint64_t targets;
    } pieces[CHESS_SQUARES];
};

void lc0_add_reach_avx2(const struct lc0_reach *reach, struct lc0_moves *moves);
void lc0_find_listed_avx2(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed);
/* Also lists them, and returns their count. */
size_t lc0_list_listed_avx512(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed,
                              uint16_t indices[LC0_MOVES]);

#endif
