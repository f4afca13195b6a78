/* Inflates a stream at ISA-L's speed, and accepts, refuses and produces exactly what zlib does. */
#ifndef FORMATS_IO_INFLATER_H
#define FORMATS_IO_INFLATER_H

#include "formats/io/codec.h"

enum wrapper {
    WRAPPER_NONE,
    WRAPPER_ZLIB,
    WRAPPER_GZIP,
};

/* Offsets in bits from the start of the stream. */
struct bit_range {
    uint64_t start, end;
};

/* Returns NULL without memory. The next three functions are those of a `struct codec`. */
void *inflater_open(enum wrapper wrapper);
void inflater_restart(void *decoder);
enum codec_status inflater_decode(void *decoder, struct codec_step *step);
void inflater_close(void *decoder);

/* Says where the last block lay. Call it after CODEC_MEMBER_END. */
struct bit_range inflater_last_block(const void *decoder);

#endif
