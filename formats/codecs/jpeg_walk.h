/* Verifies the scans of a JPEG several times as fast as libjpeg, because it computes no AC
 * coefficients. It accepts only data about which libjpeg would say nothing, and words no finding:
 * libjpeg reads whatever is damaged or merely unusual. */
#ifndef FORMATS_CODECS_JPEG_WALK_H
#define FORMATS_CODECS_JPEG_WALK_H

#include <stdio.h>

#include <jpeglib.h>

#include "formats/codecs/decoding.h"

/* `header` is what jpeg_read_header() left, and is not changed. If all the rest of the file is
 * verified, this fills `thumbnail` as libjpeg would in grey at 1/8 scale, and returns the offset of
 * the end marker. Otherwise it returns 0. Without memory it also stops the decoding. */
size_t walk_jpeg(struct decoding *decoding, const struct jpeg_decompress_struct *header,
                 uint8_t *thumbnail);

/* The number of blocks that cover a picture's side, which is also the thumbnail's side. */
static inline size_t blocks_along(size_t pixels)
{
    return (pixels + DCTSIZE - 1) / DCTSIZE;
}

#endif
