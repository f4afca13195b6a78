/* Frames a stream of records that all have the same size. */
#ifndef FORMATS_FIXED_READER_H
#define FORMATS_FIXED_READER_H

#include "formats/reader.h"
#include "formats/stream/stream.h"

/* Takes over the stream, unless it returns NULL for lack of memory. */
struct reader *fixed_reader_open(struct stream *stream, const struct format *format,
                                 enum simd_level simd);

#endif
