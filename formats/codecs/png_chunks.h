/* Walks a PNG file's chunks and judges them as Pillow does, which forgives other faults than libpng
 * does. Sets the layout and the orientation. */
#ifndef FORMATS_CODECS_PNG_CHUNKS_H
#define FORMATS_CODECS_PNG_CHUNKS_H

#include "formats/codecs/decoding.h"

struct png_span {
    const uint8_t *bytes;
    size_t size;
};

struct png_chunks {
    uint32_t width, height;
    bool is_interlaced;
    struct png_span header, palette, data; /* Whole chunks; the first with the signature. */
    bool has_wrong_data_checksum, is_cut, has_exif;
    uint32_t frames_announced, frame_chunks; /* Of an animation. */
    size_t text_size;
};

/* Begins the picture too. */
bool png_read_chunks(struct decoding *decoding, struct png_chunks *chunks);

#endif
