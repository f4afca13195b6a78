/* Draws a picture with text, for `show`, or as a thumbnail. */
#ifndef FORMATS_CODECS_DRAWING_H
#define FORMATS_CODECS_DRAWING_H

#include "kernels/pixels/pixels.h"

/* Appends lines of at most 64 columns. Each character shows the brightness, so the drawing is
 * legible without its colour escapes. The picture may have any dtype and 1 to 4 channels. Values
 * that are not U8 are scaled to their own finite range. */
void draw_picture(struct buffer *out, const struct picture *picture);
/* Appends a PNG of at most 128 pixels a side, scaled likewise. NaN and infinity are magenta. */
void draw_thumbnail(struct buffer *out, const struct picture *picture);

#endif
