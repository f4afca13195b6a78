/* Decodes a row group in batches. */
#ifndef FORMATS_ARRAYS_ARROW_ROW_GROUPS_H
#define FORMATS_ARRAYS_ARROW_ROW_GROUPS_H

#include <stdatomic.h>

#include "formats/arrays/arrow/plugin.h"

struct row_group {
    const struct arrow_plugin *plugin;
    const struct arrow_file *file;
    struct arrow_part part;
    uint64_t rows; /* Or UNKNOWN_ROWS. */
    atomic_uint users;
    struct arrow_cursor *cursor; /* It is NULL until the first batch has been prepared. */
    atomic_bool is_lost;         /* A batch has reported all rows from its own on as lost. */
};

/* One batch of a row group. Set the first three members, and zero the rest. */
struct row_batch {
    struct row_group *group;
    uint64_t first_row; /* It counts from the start of the row group. */
    size_t count; /* If the group's rows are unknown, decoding sets it. It is 0 at their end. */
    bool is_decoded;
    struct arrow_rows *rows;
    struct arrow_problem problem;
};

/* A batch has about `batch_bytes`, and at most `max_rows`. Returns NULL without memory. */
struct row_group *row_group_open(const struct arrow_plugin *plugin, const struct arrow_file *file,
                                 size_t index, uint64_t batch_bytes, size_t max_rows);
/* Ends one use. It accepts NULL. */
void row_group_release(struct row_group *group);

/* Opens the group's cursor for its first batch, and returns false if decoding would fail. */
bool row_batch_prepare(struct row_batch *batch);
/* A group's batches must be decoded one at a time and in their order, unless its part is shared. */
void row_batch_decode(struct row_batch *batch);
/* Also ends the batch's use of its group. */
void row_batch_release(struct row_batch *batch);

#endif
