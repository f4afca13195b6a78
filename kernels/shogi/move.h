/* Handles the two 16-bit move encodings, Apery's and YaneuraOu's, and dlshogi's policy label. Moves
 * in memory always use Apery's encoding. */
#ifndef KERNELS_SHOGI_MOVE_H
#define KERNELS_SHOGI_MOVE_H

#include "kernels/shogi/position.h"

enum {
    SHOGI_APERY_PROMOTES = 1 << 14,
    SHOGI_APERY_UNUSED = 1 << 15,
    SHOGI_YANEURA_DROPS = 1 << 14,
    SHOGI_YANEURA_PROMOTES = 1 << 15,
    SHOGI_DROP_ORIGIN = 80, /* A drop's origin is this plus the piece type. */
    SHOGI_LABELS = 27 * SHOGI_SQUARES,
    SHOGI_NO_LABEL = -100, /* PyTorch's losses ignore this label by default. */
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

/* True for the special values none, null, resign and win. They are 0, 129, 258 and 387 in both
 * encodings. */
static inline HOST_DEVICE bool shogi_move_is_missing(unsigned move)
{
    return move == (move & 3) * 129;
}

static inline HOST_DEVICE bool shogi_move_in_range(unsigned move)
{
    return !(move & SHOGI_APERY_UNUSED) && shogi_move_to(move) < SHOGI_SQUARES &&
           shogi_move_from(move) <= SHOGI_DROP_ORIGIN + SHOGI_GOLD;
}

/* Converts YaneuraOu's encoding to Apery's. A move with an invalid origin or an invalid piece to
 * drop gives a result that is out of range. */
static inline HOST_DEVICE uint16_t shogi_move_from_yaneura(unsigned move)
{
    unsigned origin = (unsigned)shogi_move_from(move);
    unsigned drops = move >> 14 & 1;
    unsigned invalid = (drops & (origin - 1 >= SHOGI_GOLD)) | (origin >= SHOGI_SQUARES);
    return (uint16_t)((move & 127) | ((origin + drops * SHOGI_DROP_ORIGIN) & 127) << 7 |
                      (move & SHOGI_YANEURA_PROMOTES) >> 1 | invalid << 15);
}

/* `move` must be in range. */
static inline uint16_t shogi_move_to_yaneura(unsigned move)
{
    unsigned drops = shogi_move_is_drop(move);
    unsigned squares = (move & (SHOGI_APERY_PROMOTES - 1)) - drops * (SHOGI_DROP_ORIGIN << 7);
    return (uint16_t)(squares | drops * SHOGI_YANEURA_DROPS | (move & SHOGI_APERY_PROMOTES) << 1);
}

static inline HOST_DEVICE int shogi_direction_plane(int files, int ranks)
{
    if (ranks == -2 && files * files == 1)
        return files > 0 ? 8 : 9;
    if (ranks == 0 && files != 0)
        return files > 0 ? 3 : 4;
    int sideways = files == 0 ? 0 : files > 0 ? 1 : 2;
    if (ranks < 0)
        return sideways;
    return ranks > 0 ? 5 + sideways : 7;
}

/* Computes an entry of the tables below. */
static inline HOST_DEVICE int shogi_label_entry(int turn, unsigned move)
{
    if (!shogi_move_in_range(move) || shogi_move_is_missing(move))
        return SHOGI_LABELS;
    int from = shogi_move_from(move);
    int to = turn == SHOGI_BLACK ? shogi_move_to(move) : 80 - shogi_move_to(move);
    if (shogi_move_is_drop(move))
        return SHOGI_SQUARES * (20 + from - SHOGI_SQUARES) + to;
    if (turn == SHOGI_WHITE)
        from = 80 - from;
    int plane = shogi_direction_plane(to / 9 - from / 9, to % 9 - from % 9);
    return SHOGI_SQUARES * (move & SHOGI_APERY_PROMOTES ? plane + 10 : plane) + to;
}

/* There is one table for each turn, indexed by the move. A missing or out-of-range move has the
 * entry SHOGI_LABELS, so that labels can be counted without a branch. */
typedef uint16_t shogi_label_table[1 << 16];
const shogi_label_table *shogi_label_tables(void);

static inline int shogi_label(const shogi_label_table *tables, int turn, uint16_t move)
{
    int label = tables[turn][move];
    return label == SHOGI_LABELS ? SHOGI_NO_LABEL : label;
}

#endif
