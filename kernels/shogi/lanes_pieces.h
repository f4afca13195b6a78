/* The form in which the vector rules take LANES positions. */
#ifndef KERNELS_SHOGI_LANES_PIECES_H
#define KERNELS_SHOGI_LANES_PIECES_H

#include "kernels/shogi/record.h"

enum {
    WORD_GROUPS = 4, /* This many vectors of 32-bit lanes narrow to one vector of bytes. */
};

#define FOR_EACH_GROUP(group) _Pragma("GCC unroll 4") for (int(group) = 0; (group) < 4; (group)++)

/* Each slot holds one piece, in stream order: the board by rising square, then hands and box. */
struct piece_lists {
    vbytes piece[SHOGI_SET_SIZE];
    vbytes square[SHOGI_SET_SIZE]; /* Negative for a piece that is off the board. */
    vbytes turn;
    vbytes king[2];
    vmask unreadable; /* Set if damaged, or if a run of empty squares is too long. */
};

#endif
