/* Draws a picture with text, for `show`, or as a thumbnail. */
#ifndef FORMATS_CODECS_DRAWING_H
#define FORMATS_CODECS_DRAWING_H

#include "kernels/pixels/pixels.h"

enum {
    BAD_TINT = UINT8_MAX, /* It is red, and no class has that colour. */
};

/* A line between two points, whose x and y are shares of the picture's size. */
struct stroke {
    double from[2], to[2];
    uint8_t tint;
};

/* What is drawn over a picture. It starts as zeros. */
struct overlay {
    struct buffer strokes;
    struct buffer
        tints; /* A plane that is stretched over the picture. 0 leaves a pixel as it is. */
    size_t height, width;
};

static inline uint8_t tint_of_class(int64_t label)
{
    return (uint8_t)(1 + (uint64_t)label % 120);
}

/* Makes the plane of tints if there is none. Returns false unless it then has that size. */
bool overlay_make_tints(struct overlay *overlay, size_t height, size_t width);
void overlay_free(struct overlay *overlay);

/* Appends lines of at most 64 columns. Each character shows the brightness, so the drawing is
 * legible without its colour escapes. The picture may have any dtype and 1 to 4 channels. Values
 * that are not U8 are scaled to their own finite range. Strokes are `o`, and what is bad is `X`. */
void draw_picture(struct buffer *out, const struct picture *picture, const struct overlay *overlay);
/* Appends a PNG of at most 128 pixels a side, or 256 with strokes, scaled likewise. NaN and
 * infinity are magenta. */
void draw_thumbnail(struct buffer *out, const struct picture *picture,
                    const struct overlay *overlay);

#endif
