/* Deflates data in independent pieces, which join into one stream. libdeflate does the work,
 * because ISA-L's output depends on the CPU and is up to 60% larger. */
#ifndef FORMATS_IO_DEFLATER_H
#define FORMATS_IO_DEFLATER_H

#include "base/buffer.h"

/* A piece cannot refer to earlier ones, which costs under 1% at this size. */
#define DEFLATE_PIECE_SIZE MIB

enum deflate_effort {
    DEFLATE_QUICK,  /* The output is about as large as that of zlib's level 3. */
    DEFLATE_NORMAL, /* The output is about as large as that of zlib's level 6. */
};

/* Appends a piece, which ends on a byte boundary. Only the last piece ends the stream. */
void deflate_piece(const uint8_t *bytes, size_t size, enum deflate_effort effort, bool is_last,
                   struct buffer *out);

/* These append what comes before and after the pieces of a gzip member. */
void gzip_append_header(struct buffer *out);
void gzip_append_trailer(uint32_t crc, uint64_t plain_size, struct buffer *out);

#endif
