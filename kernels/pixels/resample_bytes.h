/* The two passes that resample bytes in fixed point. All versions give the same result. */
#ifndef KERNELS_PIXELS_RESAMPLE_BYTES_H
#define KERNELS_PIXELS_RESAMPLE_BYTES_H

#include "kernels/pixels/window.h"

enum {
    WEIGHT_BITS = 15,
    FRACTION_BITS = 8, /* This many extra bits are kept between the two passes. */
    ROW_OVERREAD = 2,  /* A vector's load takes this many values beyond a pair of pixels. */
};

/* The horizontal weights, which are the same for every row. A pixel's weights are followed by
 * zeros, up to the next pixel's. */
struct row_filter {
    size_t width, weight_stride;
    size_t pair_count; /* So many pairs hold the taps of any pixel. */
    struct taps *taps;
    uint16_t *weights;
};

/* Mixes the start of the rows, and returns how many values that is. */
size_t mix_rows_avx2(const uint8_t *from, size_t stride, const uint16_t *weights, size_t rows,
                     size_t length, uint16_t *out);
/* It may read `weight_stride` pixels and ROW_OVERREAD values beyond the end of `row`. */
void mix_rgb_columns_avx2(const struct row_filter *filter, const uint16_t *row, uint8_t *out);

#endif
