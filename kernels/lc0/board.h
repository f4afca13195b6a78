/* Converts Lc0's input planes to chess positions. Unless stated otherwise, a position is in the
 * mover's frame: the side to move is White, and the record's transform has been undone. A slot is
 * one of the eight positions of a record's history, and slot 0 is the current one. */
#ifndef KERNELS_LC0_BOARD_H
#define KERNELS_LC0_BOARD_H

#include "kernels/chess/position.h"
#include "kernels/lc0/sample.h"

enum {
    /* The mover's two castling rights, then the opponent's. The queen side is first. */
    LC0_RIGHTS = 4,
};

uint64_t lc0_apply_transform(uint64_t squares, unsigned transform);
/* Returns the transform that a writer must choose for the position. Each side must have one
 * king. */
unsigned lc0_proper_transform(const struct chess_position *position);

/* Reads only the pieces of one slot. Returns the squares that hold more than one piece. */
uint64_t lc0_read_slot(const struct lc0_sample *sample, unsigned slot,
                       struct chess_position *position);
/* Reads the current position. Returns 0, or the fault that makes it undecodable. */
unsigned lc0_read_position(const struct lc0_sample *sample, struct chess_position *position);
/* The same, but with the real colours, and with an en-passant square only if the capture is
 * legal. */
unsigned lc0_real_position(const struct lc0_sample *sample, struct chess_position *position);

/* Returns the rooks that a castling right may belong to. Input format 1 does not name the rook, so
 * there may be several. Returns 0 if the right is absent or impossible. */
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
