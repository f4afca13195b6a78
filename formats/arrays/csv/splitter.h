/* Parses rows into cells, with libcsv if they have quotes. Cells are UTF-8 if the encoding is
 * named, and otherwise keep the bytes of the file. */
#ifndef FORMATS_ARRAYS_CSV_SPLITTER_H
#define FORMATS_ARRAYS_CSV_SPLITTER_H

#include <csv.h>

#include "base/error.h"
#include "formats/arrays/csv/rows.h"

enum {
    MAX_COLUMNS = 1 << 20,
};

/* Serves one thread. Starts as zeros. splitter_is_sound reports any earlier lack of memory. */
struct splitter {
    struct csv_parser parser;
    bool is_started;
    struct text_decoder decoder;
    struct buffer text, starts; /* The cells of all rows since splitter_clear, and their offsets. */
    size_t row_cells;
    bool row_has_zeros;
};

/* Decodes a row into `text`, which lasts until the next call. Returns false if the row is not
 * valid in the encoding that is named. */
bool splitter_decode(struct splitter *splitter, const struct dialect *dialect, const uint8_t *bytes,
                     const struct row *row, struct span *text);
/* Adds the cells of a decoded row, without the spaces round them, and returns how many it has.
 * Those past MAX_COLUMNS are only counted. */
size_t splitter_split(struct splitter *splitter, const struct dialect *dialect, struct span text,
                      const struct row *row);
/* Forgets all cells, and then decodes and splits a row. Returns 0 if it cannot be decoded. */
size_t splitter_read(struct splitter *splitter, const struct dialect *dialect, const uint8_t *bytes,
                     const struct row *row);
bool splitter_is_sound(const struct splitter *splitter, struct error *err);
void splitter_free(struct splitter *splitter);

static inline void splitter_clear(struct splitter *splitter)
{
    splitter->text.size = splitter->starts.size = 0;
}

static inline size_t splitter_count(const struct splitter *splitter)
{
    return BUFFER_COUNT(&splitter->starts, uint32_t);
}

/* Returns "" if there is no such cell. */
static inline const char *splitter_cell(const struct splitter *splitter, size_t index)
{
    return index < splitter_count(splitter) ? (const char *)splitter->text.data +
                                                  BUFFER_ITEMS(&splitter->starts, uint32_t)[index]
                                            : "";
}

#endif
