/* Maps a part of one picture onto a part of another, of the same dtype and channels. */
#ifndef KERNELS_PIXELS_RESAMPLE_H
#define KERNELS_PIXELS_RESAMPLE_H

#include "kernels/pixels/pixels.h"

/* One direction. Pixel i covers the positions from i to i + 1. */
struct axis {
    size_t from_size, to_size;
    double start, step; /* Where the result begins in the source, and its pixels' size there. */
};

struct resampling {
    const struct picture *from;
    struct axis down, across;
    uint8_t *to;
    size_t to_stride; /* In bytes. */
};

/* These return false without memory. */
bool resample_nearest(const struct resampling *job, struct buffer *scratch);
bool resample_bilinear(const struct resampling *job, struct buffer *scratch);

/* Writes the nearest value that the dtype has. */
void store_nearest(double value, enum dtype dtype, uint8_t *out);

#endif
