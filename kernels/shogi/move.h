/* The two 16-bit move encodings, and dlshogi's policy label. Moves in memory are Apery's. */
#ifndef KERNELS_SHOGI_MOVE_H
#define KERNELS_SHOGI_MOVE_H

#include "kernels/shogi/position.h"

enum {
    SHOGI_APERY_PROMOTES = 1 << 14,
    SHOGI_APERY_UNUSED = 1 << 15,
    SHOGI_YANEURA_DROPS = 1 << 14,
    SHOGI_YANEURA_PROMOTES = 1 << 15,
    SHOGI_DROP_ORIGIN = 80, /* Plus the type. */
    SHOGI_LABELS = 27 * SHOGI_SQUARES,
    SHOGI_NO_LABEL = -100, /* What PyTorch's losses ignore by default. */
};

static inline HOST_DEVICE int shogi_move_to(unsigned move)
{
    return (int)(move & 127);
}

static inline HOST_DEVICE int shogi_move_from(unsigned move)
{
    return (int)(move >> 7 & 127);
}

static inline HOST_DEVICE bool shogi_move_is_drop(unsigned move)
{
    return shogi_move_from(move) > SHOGI_DROP_ORIGIN;
}

/* None, null, resign and win: 0, 129, 258 and 387 in both encodings. */
static inline HOST_DEVICE bool shogi_move_is_missing(unsigned move)
{
    return move == (move & 3) * 129;
}

static inline HOST_DEVICE bool shogi_move_in_range(unsigned move)
{
    return !(move & SHOGI_APERY_UNUSED) && shogi_move_to(move) < SHOGI_SQUARES &&
           shogi_move_from(move) <= SHOGI_DROP_ORIGIN + SHOGI_GOLD;
}

/* A value that names no origin or no piece to drop comes out as out of range. */
static inline HOST_DEVICE uint16_t shogi_move_from_yaneura(unsigned move)
{
    unsigned origin = (unsigned)shogi_move_from(move);
    unsigned drops = move >> 14 & 1;
    unsigned invalid = (drops & (origin - 1 >= SHOGI_GOLD)) | (origin >= SHOGI_SQUARES);
    return (uint16_t)((move & 127) | ((origin + drops * SHOGI_DROP_ORIGIN) & 127) << 7 |
                      (move & SHOGI_YANEURA_PROMOTES) >> 1 | invalid << 15);
}

/* `move` is in range. */
static inline uint16_t shogi_move_to_yaneura(unsigned move)
{
    unsigned drops = shogi_move_is_drop(move);
    unsigned squares = (move & (SHOGI_APERY_PROMOTES - 1)) - drops * (SHOGI_DROP_ORIGIN << 7);
    return (uint16_t)(squares | drops * SHOGI_YANEURA_DROPS | (move & SHOGI_APERY_PROMOTES) << 1);
}

/* Indexed by the turn and then the move. Holds SHOGI_LABELS for a move that is missing or out of
 * range, so that counting labels needs no branch. */
typedef uint16_t shogi_label_table[1 << 16];
const shogi_label_table *shogi_label_tables(void);

static inline int shogi_label(const shogi_label_table *tables, int turn, uint16_t move)
{
    int label = tables[turn][move];
    return label == SHOGI_LABELS ? SHOGI_NO_LABEL : label;
}

#endif
