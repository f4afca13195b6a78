/* From Lc0's planes to positions. Unless it says otherwise, a position is in the mover's frame,
 * where the mover is White, and has its transform undone. */
#ifndef KERNELS_LC0_BOARD_H
#define KERNELS_LC0_BOARD_H

#include "kernels/chess/position.h"
#include "kernels/lc0/sample.h"

enum {
    LC0_RIGHTS = 4, /* The mover's two, and then the opponent's; each queen side first. */
};

uint64_t lc0_apply_transform(uint64_t squares, unsigned transform);
/* The one that a writer must choose. Each side has one king. */
unsigned lc0_proper_transform(const struct chess_position *position);

/* The pieces alone. Returns the squares that have several. */
uint64_t lc0_read_slot(const struct lc0_sample *sample, unsigned slot,
                       struct chess_position *position);
/* Returns the fault that leaves no position to look at, or 0. */
unsigned lc0_read_position(const struct lc0_sample *sample, struct chess_position *position);
/* The same in real colours, and with an en-passant square only where the capture is legal. */
unsigned lc0_real_position(const struct lc0_sample *sample, struct chess_position *position);

/* The rooks that a right may belong to, which input format 1 does not name. 0 if the right is
 * absent or cannot be. */
uint64_t lc0_rooks_of_right(const struct lc0_sample *sample, const struct chess_position *position,
                            unsigned right);

static inline bool lc0_slot_is_empty(const struct lc0_sample *sample, unsigned slot)
{
    return all_zero(sample->planes[slot][0], LC0_PIECE_PLANES * sizeof(uint64_t));
}

static inline bool lc0_slots_are_alike(const struct lc0_sample *sample, unsigned a, unsigned b)
{
    return memcmp(sample->planes[a], sample->planes[b], LC0_PIECE_PLANES * sizeof(uint64_t)) == 0;
}

#endif
