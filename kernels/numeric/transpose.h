/* Turns the columns of a matrix into rows. */
#ifndef KERNELS_NUMERIC_TRANSPOSE_H
#define KERNELS_NUMERIC_TRANSPOSE_H

#include "base/bytes.h"

/* Copies items of `size` bytes. The rows start `to_stride` bytes apart in `to`, and the columns
 * `from_stride` bytes apart in `from`. */
void transpose_items(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                     size_t rows, size_t columns, size_t size);

#endif
