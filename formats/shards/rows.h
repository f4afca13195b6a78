/* A section's records one by one, each with its values of all tensors, and back. */
#ifndef FORMATS_SHARDS_ROWS_H
#define FORMATS_SHARDS_ROWS_H

#include "formats/shards/layout.h"

/* Starts as zeros. A lack of memory sticks in `columns`. */
struct section_rows {
    const struct shard_schema *schema;
    struct buffer columns; /* By tensor. */
    struct buffer joined;
    size_t count, size; /* Of the rows that have been put. */
};

/* Gets ready to take rows out of a section's columns, or with none to put rows in. */
void section_rows_begin(struct section_rows *rows, const struct shard_schema *schema,
                        const uint8_t *columns, size_t count);
/* The next one, which lasts until the next call; NULL without memory. */
const struct buffer *section_rows_take(struct section_rows *rows);
void section_rows_put(struct section_rows *rows, const uint8_t *row);
/* The columns of all that were put, after which it is empty. NULL without memory. */
const uint8_t *section_rows_join(struct section_rows *rows);
void section_rows_free(struct section_rows *rows);

#endif
