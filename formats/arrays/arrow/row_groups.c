#include "formats/arrays/arrow/row_groups.h"

#include <stdlib.h>

/* Threads work on different columns, so they gain little if one column has more of the bytes. */
#define MAX_COLUMN_SHARE 0.75

struct row_group *row_group_open(const struct arrow_plugin *plugin, const struct arrow_file *file,
                                 size_t index, uint64_t batch_bytes, size_t max_rows)
{
    struct row_group *group = calloc(1, sizeof *group);
    if (!group)
        return NULL;
    group->plugin = plugin;
    group->file = file;
    group->users = 1;
    group->rows = plugin->group_rows(file, index);
    double total = 1, largest = 0;
    for (int64_t column = 0; column < plugin->schema(file)->n_children; column++) {
        const double bytes = (double)plugin->column_bytes(file, index, (size_t)column);
        total += bytes;
        largest = bytes > largest ? bytes : largest;
    }
    const double fitting = (double)batch_bytes * (double)group->rows / total + 1;
    const size_t rows = fitting < (double)max_rows ? (size_t)fitting : max_rows;
    group->part =
        (struct arrow_part){index, rows,
                            .is_shared = group->rows != UNKNOWN_ROWS && group->rows > rows &&
                                         largest <= MAX_COLUMN_SHARE * total};
    return group;
}

void row_group_release(struct row_group *group)
{
    if (!group || --group->users > 0)
        return;
    group->plugin->close_cursor(group->cursor);
    free(group);
}

bool row_batch_prepare(struct row_batch *batch)
{
    struct row_group *group = batch->group;
    if (!group->cursor)
        group->cursor = group->plugin->open_cursor(group->file, group->part, &batch->problem);
    return group->cursor != NULL;
}

void row_batch_decode(struct row_batch *batch)
{
    struct row_group *group = batch->group;
    struct arrow_problem *problem = &batch->problem;
    const uint64_t number = batch->first_row / group->part.batch_rows;
    batch->rows =
        row_batch_prepare(batch) ? group->plugin->read(group->cursor, number, problem) : NULL;
    batch->is_decoded = true;
    if (group->rows == UNKNOWN_ROWS)
        batch->count = batch->rows ? (size_t)batch->rows->array.length : 0;
    if (problem->kind && !problem->row_count)
        group->is_lost = true;
}

void row_batch_release(struct row_batch *batch)
{
    batch->group->plugin->close_rows(batch->rows);
    row_group_release(batch->group);
}
