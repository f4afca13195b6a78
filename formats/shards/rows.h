/* Converts between a section's columns and rows, each of which has one record's values. */
#ifndef FORMATS_SHARDS_ROWS_H
#define FORMATS_SHARDS_ROWS_H

#include "formats/shards/layout.h"

/* It starts as zeros. Without memory it sets `columns.failed`. */
struct section_rows {
    const struct shard_schema *schema;
    struct buffer columns; /* A cursor for each tensor. */
    struct buffer joined;
    size_t count, size; /* The number and total size of the rows that have been put. */
};

/* Prepares to take rows out of a section's columns, or to put rows in if `columns` is NULL. */
void section_rows_begin(struct section_rows *rows, const struct shard_schema *schema,
                        const uint8_t *columns, size_t count);
/* Returns the next row, which lasts until the next call, or NULL without memory. */
const struct buffer *section_rows_take(struct section_rows *rows);
void section_rows_put(struct section_rows *rows, const uint8_t *row);
/* Returns the columns of the rows that were put, and forgets the rows. NULL without memory. */
const uint8_t *section_rows_join(struct section_rows *rows);
void section_rows_free(struct section_rows *rows);

#endif
