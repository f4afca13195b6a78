/* A TFRecord file's frames: a length and its CRC, then the payload and its CRC. */
#ifndef FORMATS_ARRAYS_TFRECORD_FRAMING_H
#define FORMATS_ARRAYS_TFRECORD_FRAMING_H

#include "formats/arrays/samples/sample_reader.h"

enum {
    FRAME_HEADER_SIZE = 12,
    FRAME_FOOTER_SIZE = 4,
};

/* Whether the masked CRC that follows the bytes is theirs. */
bool crc_follows(enum simd_level simd, const uint8_t *bytes, size_t size);
/* Where the first sound header of a record within the limit lies; `size` if there is none. */
size_t find_frame(enum simd_level simd, const uint8_t *bytes, size_t size);

/* Serves as a sample reader's `frame`. A lack of memory is left in the stretch. */
bool read_frame(struct sample_reader *reader, struct stretch *stretch, struct error *err);

#endif
