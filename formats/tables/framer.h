/* Takes whole rows from a stream, in bounded memory. */
#ifndef FORMATS_TABLES_FRAMER_H
#define FORMATS_TABLES_FRAMER_H

#include "formats/stream/stream.h"
#include "formats/tables/rows.h"

struct framer {
    struct stream *stream;
    struct dialect dialect;
    uint64_t line; /* Of the next row. */
    struct buffer text;
    size_t used;
    bool is_dry; /* The stream has ended, or come to damage. */
};

enum framing_step {
    FRAMED_ROW,
    FRAMED_DAMAGE,
    FRAMED_END,
};

/* A row's bytes last until the next call. A lack of memory sticks in `text`. */
enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage);

/* Of the next row in the stream. */
static inline uint64_t framer_offset(const struct framer *framer)
{
    return framer->stream->offset - (framer->text.size - framer->used);
}

#endif
