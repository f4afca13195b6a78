#ifndef KERNELS_SHOGI_PACK_H
#define KERNELS_SHOGI_PACK_H

#include "kernels/shogi/codebook.h"

/* Writes 32 bytes, with hands in canonical order and missing pieces in the box.
 * The position has two kings and no more pieces than a set. */
void shogi_pack(const struct shogi_codebook *book, const struct shogi_position *position,
                uint8_t *packed);

#endif
