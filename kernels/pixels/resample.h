/* Resamples part of one picture into part of another, which has the same dtype and channels. */
#ifndef KERNELS_PIXELS_RESAMPLE_H
#define KERNELS_PIXELS_RESAMPLE_H

#include "kernels/pixels/pixels.h"

/* Describes the resampling along one axis. Pixel i covers the positions from i to i + 1. */
struct axis {
    size_t from_size, to_size;
    double start, step; /* The result's start and pixel size, measured in source pixels. */
};

struct resampling {
    const struct picture *from;
    struct axis down, across;
    uint8_t *to;
    size_t to_stride; /* In bytes. */
};

/* These return false if memory runs out. */
bool resample_nearest(const struct resampling *job, struct buffer *scratch);
bool resample_bilinear(const struct resampling *job, struct buffer *scratch);

/* Writes the value of type `dtype` that is nearest to `value`. */
void store_nearest(double value, enum dtype dtype, uint8_t *out);

#endif
