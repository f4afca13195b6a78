/* Checks a PNG file's chunks as Pillow does, which tolerates different faults than libpng does.
 * Sets the layout and the orientation. */
#ifndef FORMATS_CODECS_PNG_CHUNKS_H
#define FORMATS_CODECS_PNG_CHUNKS_H

#include "base/span.h"
#include "formats/codecs/decoding.h"

struct png {
    struct decoding *decoding;
    uint32_t width, height;
    bool is_interlaced;
    /* Whole chunks, which shrink as libpng reads them. `header` includes the signature. */
    struct span header, palette, data;
    bool has_wrong_data_checksum, is_cut, has_exif;
    uint32_t frames_announced, frame_chunks; /* These count an animation's frames and chunks. */
    size_t text_size;
};

/* Also calls begin_picture. */
bool png_read_chunks(struct png *png);

#endif
