/* Packs samples that have no layout faults. */
#ifndef KERNELS_CHESS_PACK_H
#define KERNELS_CHESS_PACK_H

#include "kernels/chess/record.h"

enum {
    CHESS_BIN_LAST_CLOCK = 127,
    CHESS_BIN_PADDING = 0xff, /* As Stockfish's converter writes it. */
};

void chess_pack(enum chess_packing packing, const struct chess_sample *sample, uint8_t *record);
/* The first 32 bytes of a binpack chain. */
void chess_pack_stem(const struct chess_sample *sample, uint8_t *stem);

#endif
