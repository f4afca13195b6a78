/* Resamples part of one picture into part of another, which has the same dtype and channels. */
#ifndef KERNELS_PIXELS_RESAMPLE_H
#define KERNELS_PIXELS_RESAMPLE_H

#include "kernels/pixels/pixels.h"

enum {
    MAX_FIXED_STEP = 64, /* For a larger step, 15 bits are too coarse for the small weights. */
};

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
    enum simd_level simd;
};

/* These return false if memory runs out. */
bool resample_nearest(const struct resampling *job, struct buffer *scratch);
bool resample_bilinear(const struct resampling *job, struct buffer *scratch);
/* resample_bilinear() chooses between these two. The first takes grey or RGB bytes. */
bool resample_bytes(const struct resampling *job, struct buffer *scratch);
bool resample_numbers(const struct resampling *job, struct buffer *scratch);

/* Writes the values of type `dtype` that are nearest to `values`, or 0 for a float that is too
 * large. */
void store_nearest(enum simd_level simd, const double *values, size_t count, enum dtype dtype,
                   uint8_t *out);

#endif
