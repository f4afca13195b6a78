/* Takes whole rows from a stream, in bounded memory. */
#ifndef FORMATS_ARRAYS_CSV_FRAMER_H
#define FORMATS_ARRAYS_CSV_FRAMER_H

#include "formats/arrays/csv/rows.h"
#include "formats/io/stream.h"

struct framer {
    struct stream *stream;
    struct dialect dialect;
    uint64_t line; /* The line number of the next row. */
};

enum framing_step {
    FRAMED_ROW,
    FRAMED_DAMAGE,
    FRAMED_END,
};

/* The row's bytes are valid until the next call. */
enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage);

/* Shortens the row that was just returned to its first line. Its other lines are read again. */
void framer_keep_first_line(struct framer *framer, struct row *row);
/* Counts the remaining rows that are not blank, up to `limit`. It also returns `limit` if much text
 * is left. */
size_t framer_count_ahead(struct framer *framer, size_t limit);

#endif
