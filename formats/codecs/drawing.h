/* Draws a picture with text, for `show`, or as a thumbnail. */
#ifndef FORMATS_CODECS_DRAWING_H
#define FORMATS_CODECS_DRAWING_H

#include "kernels/pixels/pixels.h"

/* Appends lines of at most 64 columns. Each character shows the brightness by itself, so the
 * drawing stays legible when its colour escapes are taken out. Takes any dtype and 1 to 4 channels;
 * what is not U8 is stretched over its own finite range. */
void draw_picture(struct buffer *out, const struct picture *picture);
/* Appends a PNG of at most 128 pixels a side, shaded likewise. What is not finite is magenta. */
void draw_thumbnail(struct buffer *out, const struct picture *picture);

#endif
