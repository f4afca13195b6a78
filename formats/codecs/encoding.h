/* Encodes a picture as an image file. A lack of memory sets `failed` in `out`. */
#ifndef FORMATS_CODECS_ENCODING_H
#define FORMATS_CODECS_ENCODING_H

#include "kernels/pixels/pixels.h"

/* True for 1 to 4 channels of U8 or U16. */
bool png_can_hold(const struct picture *picture);
void encode_png(const struct picture *picture, struct buffer *out);

/* True for 1 or 3 channels of U8, and sides of up to 65,500. */
bool jpeg_can_hold(const struct picture *picture);
void encode_jpeg(const struct picture *picture, struct buffer *out);

#endif
