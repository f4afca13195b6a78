/* Pictures in memory, and what is done to them on the way into a shard. */
#ifndef KERNELS_PIXELS_PIXELS_H
#define KERNELS_PIXELS_PIXELS_H

#include "base/buffer.h"
#include "kernels/numeric/dtype.h"

/* Rows from the top with no gaps, and each pixel's channels side by side. */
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
    FIT_CROP, /* Fills the frame, and loses the edges of the longer side equally. */
    FIT_PAD,  /* Lies whole in the middle of the frame. */
    FIT_STRETCH,
};

struct framing {
    size_t height, width;
    enum fit fit;
    bool nearest; /* For masks. Otherwise bilinear, antialiased. */
    double fill;  /* Of FIT_PAD's margins. */
};

/* Each of these replaces the contents of `out`, which must not hold the picture, and makes the
 * picture refer to it. They take any dtype, and return false without memory. */

/* Applies an EXIF orientation from 2 to 8. */
bool picture_turn_upright(struct picture *picture, int orientation, struct buffer *out);
bool picture_resize(struct picture *picture, const struct framing *framing, struct buffer *scratch,
                    struct buffer *out);
/* Repeats the one channel three times. */
bool picture_grey_to_rgb(struct picture *picture, struct buffer *out);

/* Turns `rows` rows of `columns` elements into `columns` rows, as between HWC and CHW. */
void transpose(const uint8_t *from, size_t rows, size_t columns, size_t element_size, uint8_t *to);

#endif
