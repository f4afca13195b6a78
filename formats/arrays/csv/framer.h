/* Takes whole rows from a stream, in bounded memory. */
#ifndef FORMATS_ARRAYS_CSV_FRAMER_H
#define FORMATS_ARRAYS_CSV_FRAMER_H

#include "formats/arrays/csv/rows.h"
#include "formats/io/stream.h"

struct framer {
    struct stream *stream;
    struct dialect dialect;
    uint64_t line; /* Of the next row. */
};

enum framing_step {
    FRAMED_ROW,
    FRAMED_DAMAGE,
    FRAMED_END,
};

/* A row's bytes last until the next call. */
enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage);

/* Cuts the row that was just taken down to its first line. The other lines come next. */
void framer_keep_first_line(struct framer *framer, struct row *row);
/* Counts the rows that are still to come and are not blank, up to `most`. It also returns `most`
 * if much text is left. */
size_t framer_count_ahead(struct framer *framer, size_t most);

#endif
