#include "formats/arrays/arrow/row_groups.h"

#include <stdlib.h>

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
    double total = 1;
    for (int64_t column = 0; column < plugin->schema(file)->n_children; column++)
        total += (double)plugin->column_bytes(file, index, (size_t)column);
    const double fitting = (double)batch_bytes * (double)group->rows / total + 1;
    group->part =
        (struct arrow_part){index, fitting < (double)max_rows ? (size_t)fitting : max_rows};
    return group;
}

void row_group_release(struct row_group *group)
{
    if (!group || --group->users > 0)
        return;
    group->plugin->close_cursor(group->cursor);
    free(group);
}

void row_batch_decode(struct row_batch *batch)
{
    struct row_group *group = batch->group;
    struct arrow_problem *problem = &batch->problem;
    if (!group->cursor)
        group->cursor = group->plugin->open_cursor(group->file, group->part, problem);
    batch->rows = group->cursor ? group->plugin->read(group->cursor, problem) : NULL;
    batch->is_decoded = true;
    const size_t count = batch->rows ? (size_t)batch->rows->array.length : 0;
    if (group->rows == UNKNOWN_ROWS)
        batch->count = count;
    if (!problem->kind && count != batch->count)
        *problem =
            (struct arrow_problem){PROBLEM_CORRUPT, .message = "a column has too few values"};
    group->is_lost = problem->kind && !problem->row_count;
    /* The cursor holds a whole page of each column, which may be large. */
    if (batch->first_row + batch->count == group->rows) {
        group->plugin->close_cursor(group->cursor);
        group->cursor = NULL;
    }
}

void row_batch_release(struct row_batch *batch)
{
    batch->group->plugin->close_rows(batch->rows);
    row_group_release(batch->group);
}
