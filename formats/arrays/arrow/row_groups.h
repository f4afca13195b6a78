/* Lets several workers decode one row group. Its columns are divided into lanes, each of which must
 * be decoded from front to back. A worker takes its batch through the lanes in turn, and follows
 * the worker of the batch before by at least one lane. */
#ifndef FORMATS_ARRAYS_ARROW_ROW_GROUPS_H
#define FORMATS_ARRAYS_ARROW_ROW_GROUPS_H

#include <pthread.h>
#include <stdatomic.h>

#include "formats/arrays/arrow/plugin.h"

enum {
    MAX_LANES = 16,
};

struct lane {
    struct arrow_part part;
    struct arrow_cursor *cursor;
    uint64_t turn; /* The number of the batch that may use it next. */
    bool has_failed;
};

struct row_group {
    const struct arrow_plugin *plugin;
    const struct arrow_file *file;
    atomic_uint users;
    uint64_t rows; /* Or UNKNOWN_ROWS. */
    size_t batch_rows;
    bool is_even; /* No lane has most of the work. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t lane_count;
    struct lane lanes[MAX_LANES + 1]; /* One more has no columns, and orders the verdicts. */
    atomic_bool is_lost;              /* A batch has reported all rows from its own on as lost. */
};

/* One batch of a row group. Set the first three members, and zero the rest. */
struct row_batch {
    struct row_group *group;
    uint64_t turn;
    size_t count; /* If the group's rows are unknown, decoding sets it. It is 0 at their end. */
    struct arrow_rows *rows[MAX_LANES];
    struct arrow_problem problem;
    bool is_skipped; /* An earlier batch has reported its rows as lost. */
};

/* A batch has about `batch_bytes`, and at most `max_rows`. Returns NULL without memory. */
struct row_group *row_group_open(const struct arrow_plugin *plugin, const struct arrow_file *file,
                                 size_t index, uint64_t batch_bytes, size_t max_rows);
/* Ends one use. It accepts NULL. */
void row_group_release(struct row_group *group);

/* Must be called for each batch. Returns false if the job is cancelled meanwhile. */
bool row_batch_decode(struct row_batch *batch, const atomic_bool *cancelled);
const struct ArrowArray *row_batch_column(const struct row_batch *batch, size_t column);
/* Also ends the batch's use of its group. */
void row_batch_release(struct row_batch *batch);

#endif
