/* Decodes the rows of a sound PNG faster than libpng does. It reports no finding. Whatever it does
 * not verify in full is left to libpng, which starts again. */
#ifndef FORMATS_CODECS_PNG_FAST_H
#define FORMATS_CODECS_PNG_FAST_H

#include "formats/codecs/png_chunks.h"
#include "formats/io/codec.h"

struct png_fast {
    struct decoding *decoding;
    void *inflater;
    enum codec_status status;
    struct span chunks, body; /* The IDAT chunks that are not begun, and the rest of the current. */
    struct codec_step step;
    uint8_t *gathered, *filtered, *band;
};

/* These return false if the PNG is not plainly sound, or if the decoding has stopped. */
bool png_fast_begin(struct png_fast *fast, const struct png *png);
/* Adds the pixels of the picture, or of its next pass. `reader` is a struct png_fast. */
bool png_fast_read_rows(struct decoding *decoding, void *reader, size_t width, size_t height);
/* Verifies that the image data end after the last row, with the right checksum. */
bool png_fast_finish(struct png_fast *fast);
void png_fast_close(struct png_fast *fast);

#endif
