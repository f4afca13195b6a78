/* Rotates, resizes and rearranges decoded pictures before they are written to a shard. */
#ifndef KERNELS_PIXELS_PIXELS_H
#define KERNELS_PIXELS_PIXELS_H

#include "base/buffer.h"
#include "kernels/compute.h"
#include "kernels/numeric/dtype.h"

/* The rows run from top to bottom without padding, and each pixel's channels are adjacent. */
struct picture {
    size_t height, width, channels;
    enum dtype dtype;
    const uint8_t *bytes;
};

static inline size_t picture_size(const struct picture *picture)
{
    return picture->height * picture->width * picture->channels * dtype_size(picture->dtype);
}

enum fit {
    FIT_CROP, /* Fills the frame, and crops both ends of the longer side equally. */
    FIT_PAD,  /* Centres the whole picture in the frame, and pads the rest. */
    FIT_STRETCH,
};

struct framing {
    size_t height, width;
    enum fit fit;
    /* Nearest-neighbour, for masks. Otherwise resizing is bilinear and antialiased. */
    bool nearest;
    double fill;          /* The value of FIT_PAD's margins. */
    enum simd_level simd; /* Every level gives the same pixels. */
};

/* The central `height` by `width` pixels of a picture fill so many rows and columns of a frame. */
struct placement {
    double height, width;
    size_t top, left, rows, columns;
};

struct placement framing_place(const struct framing *framing, size_t height, size_t width);

/* The next three functions write their result to `out`, and make `picture` refer to it. `out` must
 * not hold the source. They accept any dtype, and return false if memory runs out. */

/* Applies an EXIF orientation from 2 to 8. */
bool picture_turn_upright(struct picture *picture, int orientation, struct buffer *out);
bool picture_resize(struct picture *picture, const struct framing *framing, struct buffer *scratch,
                    struct buffer *out);
/* Repeats the picture's single channel three times. */
bool picture_grey_to_rgb(struct picture *picture, struct buffer *out);

/* Transposes a matrix of `rows` by `columns` elements, for example to convert HWC to CHW. */
void transpose(const uint8_t *from, size_t rows, size_t columns, size_t element_size, uint8_t *to);

#endif
