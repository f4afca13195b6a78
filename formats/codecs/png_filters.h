/* Undoes the filters of a PNG's rows, a band of rows at a time. */
#ifndef FORMATS_CODECS_PNG_FILTERS_H
#define FORMATS_CODECS_PNG_FILTERS_H

#include "base/bytes.h"

enum {
    BAND_ROWS = 16,
};

struct png_band {
    uint8_t *memory;
    size_t row_size, pixel_size, stride;
    const uint8_t *rows[BAND_ROWS]; /* The result of png_unfilter(). */
};

/* Returns how many bytes of memory a band needs. */
size_t png_band_size(size_t row_size);
/* Starts a picture, or a pass of an interlaced one. `pixel_size` is rounded up to a whole byte. */
void png_band_start(struct png_band *band, uint8_t *memory, size_t row_size, size_t pixel_size);
/* `filtered` holds `count` rows, each after its filter's number. Only the last band may have fewer
 * than BAND_ROWS. Returns false if a filter is unknown, or needs SSE2 on a CPU without it. */
bool png_unfilter(struct png_band *band, const uint8_t *filtered, size_t count);

#endif
