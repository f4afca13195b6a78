/* Reads TensorFlow's record files. */
#ifndef FORMATS_ARRAYS_TFRECORD_TFRECORD_H
#define FORMATS_ARRAYS_TFRECORD_TFRECORD_H

#include "formats/arrays/samples/sample_reader.h"
#include "formats/format.h"

extern const struct format tfrecord_format;

/* framing.c reads the frames: a length and its CRC, then the payload and its CRC. */

enum {
    FRAME_HEADER_SIZE = 12,
    FRAME_FOOTER_SIZE = 4,
};

/* True if the bytes are followed by their masked CRC. */
bool crc_follows(enum simd_level simd, const uint8_t *bytes, size_t size);
/* Returns the offset of the first sound header with a length within the limit, or else `size`. */
size_t find_frame(enum simd_level simd, const uint8_t *bytes, size_t size);

/* A sample reader's `frame`. A lack of memory sets `failed` in the chunk's buffers. */
bool read_frame(struct sample_reader *reader, struct record_chunk *chunk, struct error *err);
extern const struct range_ops frame_range_ops;

/* example.c parses the protocol buffers Example and SequenceExample. */

/* Adds an item for each feature. A list of features is flattened. If that loses the borders between
 * strings or steps, the items NAME.lengths and NAME.steps follow it. Returns why the bytes are not
 * an Example, or NULL. */
const char *parse_example(const uint8_t *bytes, size_t size, struct sample *sample);

/* pictures.c finds the images among an Example's bytes: image files, and bare pixels. */

/* Sets the conventions about bare pixels, and about pixels that cannot be checked. */
void find_bare_pixels(const struct item_counts *counts, const struct array_options *options,
                      struct conventions *conventions);
/* Gives bare pixels their shape and dtype, and flags the items that may be image files. */
void prepare_pictures(struct sample *sample, const struct conventions *conventions);
/* Decodes the frames of videos, which no cell can hold. */
void check_videos(struct sample *sample);

#endif
