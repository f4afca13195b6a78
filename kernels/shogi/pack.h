/* Encodes positions into the first 32 bytes of their records. Hands are written in the usual order,
 * and missing pieces go into the box. Every position must have two kings, and no more pieces than a
 * set. */
#ifndef KERNELS_SHOGI_PACK_H
#define KERNELS_SHOGI_PACK_H

#include "kernels/shogi/record.h"
#include "kernels/shogi/sample.h"

void shogi_pack_position(enum shogi_packing packing, const struct shogi_position *position,
                         uint8_t *packed);
void shogi_pack_portable(const struct shogi_layout *layout, const struct shogi_sample *samples,
                         size_t count, uint8_t *records);
void shogi_pack_avx2(const struct shogi_layout *layout, const struct shogi_sample *samples,
                     size_t count, uint8_t *records);

#endif
