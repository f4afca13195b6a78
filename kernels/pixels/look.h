/* A small summary of what a picture looks like, which resizing and encoding hardly change. */
#ifndef KERNELS_PIXELS_LOOK_H
#define KERNELS_PIXELS_LOOK_H

#include "kernels/pixels/pixels.h"

enum {
    LOOK_WAVES = 96,
    LOOK_KEYS = 12,
};

/* It is all zeros for a picture that is flat or tiny, which matches no other. */
struct look {
    /* The lowest frequencies of the brightness after the mean, scaled to fill the range. */
    int8_t waves[LOOK_WAVES];
    float contrast, brightness;
    float colours[4]; /* Blue and red less the brightness, in the upper and the lower half. */
    uint32_t side;    /* The picture's shorter side. */
};

/* `orientation` is the EXIF orientation, or 0. Returns false without memory. */
bool look_of_picture(const struct picture *picture, int orientation, struct buffer *scratch,
                     struct look *look);
bool looks_match(const struct look *a, const struct look *b);
/* Looks that match nearly always share one of these keys, and others hardly ever do. */
void look_keys(const struct look *look, uint64_t keys[LOOK_KEYS]);

#endif
