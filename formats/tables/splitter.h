/* Parses rows into cells of UTF-8 text, with libcsv. */
#ifndef FORMATS_TABLES_SPLITTER_H
#define FORMATS_TABLES_SPLITTER_H

#include <csv.h>

#include "base/error.h"
#include "formats/tables/rows.h"

enum {
    MOST_COLUMNS = 1 << 20,
};

/* One thread's. Starts as zeros. Failures stick. */
struct splitter {
    struct csv_parser parser;
    bool is_started;
    struct transcoder transcoder;
    struct buffer text, starts; /* Of the cells of all rows since it was last cleared. */
    size_t row_cells;
};

/* The row as UTF-8, until the next call. */
struct text_bytes splitter_decode(struct splitter *splitter, const struct dialect *dialect,
                                  const uint8_t *bytes, const struct row *row);
/* Adds the cells of a decoded row, without the spaces round them, and returns how many it has.
 * Those past MOST_COLUMNS are only counted. */
size_t splitter_split(struct splitter *splitter, const struct dialect *dialect,
                      struct text_bytes text, const struct row *row);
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

/* Empty where there is none. */
static inline const char *splitter_cell(const struct splitter *splitter, size_t index)
{
    return index < splitter_count(splitter) ? (const char *)splitter->text.data +
                                                  BUFFER_ITEMS(&splitter->starts, uint32_t)[index]
                                            : "";
}

#endif
