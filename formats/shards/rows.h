/* Converts between a section's columns and rows, each of which has one record's values. */
#ifndef FORMATS_SHARDS_ROWS_H
#define FORMATS_SHARDS_ROWS_H

#include "formats/shards/layout.h"

/* It starts as zeros. Without memory it sets `columns.failed`. */
struct section_rows {
    struct buffer columns; /* A cursor for each tensor. */
    size_t fixed_size;     /* The bytes of a row, apart from its ragged values. */
    bool has_ragged;
};

/* Prepares to take the rows out of a section's columns. Returns false if out of memory. */
bool section_rows_begin(struct section_rows *rows, const struct shard_schema *schema,
                        const uint8_t *columns, size_t count);
size_t section_rows_next_size(const struct section_rows *rows);
void section_rows_take(struct section_rows *rows, uint8_t *row);

/* Appends the columns of a section that has these rows. Returns false if out of memory. */
bool section_rows_join(struct section_rows *rows, const struct shard_schema *schema,
                       const uint8_t *const *starts, size_t count, struct buffer *out);
void section_rows_free(struct section_rows *rows);

#endif
