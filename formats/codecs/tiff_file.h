/* Opens a TIFF in memory with libtiff, and turns the library's messages into findings. */
#ifndef FORMATS_CODECS_TIFF_FILE_H
#define FORMATS_CODECS_TIFF_FILE_H

#include <tiffio.h>

#include "formats/codecs/decoding.h"

struct tiff_file {
    struct decoding *decoding;
    TIFF *tiff;
    uint64_t at;
    bool has_undeclared_samples; /* It has extra samples that no tag describes. */
    bool needs_conversion;       /* The library must turn its YCbCr samples into RGB. */
    bool has_run_out;            /* A read went past the end. */
    bool is_reading_data;        /* While this is false, the library's errors are about tags. */
    char error[160];             /* The first error about image data, or else the latest error. */
};

static inline uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static inline uint32_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

bool tiff_open(struct tiff_file *file, struct decoding *decoding);
/* Sets the decoding's layout from the tags, or stops it if the samples cannot be read. */
bool tiff_describe(struct tiff_file *file);
/* Stops the decoding if a call has failed, or the library has reported bad image data. */
bool tiff_check(struct tiff_file *file, bool has_succeeded);
void tiff_close(struct tiff_file *file);

#endif
