/* Encodes chess samples, which must have no faults of chess_layout_faults. */
#ifndef KERNELS_CHESS_PACK_H
#define KERNELS_CHESS_PACK_H

#include "kernels/chess/marlin.h"
#include "kernels/chess/record.h"

enum {
    CHESS_BIN_LAST_CLOCK = 127,
    CHESS_BIN_PADDING = 0xff, /* Stockfish's converter writes this value. */
};

void chess_pack(enum chess_packing packing, const struct chess_sample *sample, uint8_t *record);
void chess_pack_marlin(const struct chess_sample *sample, uint8_t *record);
/* Writes the first 32 bytes of a binpack chain. */
void chess_pack_stem(const struct chess_sample *sample, uint8_t *stem);

#endif
