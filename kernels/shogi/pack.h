/* Each writes the first 32 bytes of each record, with hands in canonical order and missing pieces
 * in the box. Every position has two kings and no more pieces than a set. */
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
