#include "formats/arrays/arrow/row_groups.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/waiting.h"

static void divide_columns(struct row_group *group, size_t index, double total)
{
    const size_t columns = (size_t)group->plugin->schema(group->file)->n_children;
    const bool is_one_batch = group->rows == UNKNOWN_ROWS || group->rows <= group->batch_rows;
    double done = 0, in_lane = 0, largest = 0;
    for (size_t column = 0, first = 0; column < columns; column++) {
        in_lane += (double)group->plugin->column_bytes(group->file, index, column);
        const bool is_full = !is_one_batch && group->lane_count + 1 < MAX_LANES &&
                             done + in_lane >= total * (double)(group->lane_count + 1) / MAX_LANES;
        if (!is_full && column + 1 < columns)
            continue;
        group->lanes[group->lane_count++].part =
            (struct arrow_part){index, first, column + 1, group->batch_rows};
        largest = in_lane > largest ? in_lane : largest;
        done += in_lane;
        in_lane = 0;
        first = column + 1;
    }
    group->is_even = group->rows != UNKNOWN_ROWS && (is_one_batch || largest <= 0.6 * total);
}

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
    group->batch_rows = fitting < (double)max_rows ? (size_t)fitting : max_rows;
    divide_columns(group, index, total);
    return group;
}

void row_group_release(struct row_group *group)
{
    if (!group || --group->users > 0)
        return;
    for (size_t i = 0; i < group->lane_count; i++)
        group->plugin->close_cursor(group->lanes[i].cursor);
    free(group);
}

static void read_lane(struct row_batch *batch, size_t index)
{
    const struct row_group *group = batch->group;
    struct lane *lane = &batch->group->lanes[index];
    struct arrow_problem problem = {0};
    if (lane->has_failed)
        return;
    if (!lane->cursor)
        lane->cursor = group->plugin->open_cursor(group->file, lane->part, &problem);
    struct arrow_rows *rows = batch->rows[index] =
        lane->cursor ? group->plugin->read(lane->cursor, &problem) : NULL;
    const size_t count = rows ? (size_t)rows->array.length : 0;
    if (group->rows == UNKNOWN_ROWS)
        batch->count = count;
    if (!problem.kind && count != batch->count)
        problem = (struct arrow_problem){PROBLEM_CORRUPT, .message = "a column has too few values"};
    lane->has_failed = problem.kind && !problem.row_count;
    batch->problem = batch->problem.kind ? batch->problem : problem;
    /* The cursor holds a whole page, which may be large. */
    if (group->rows != UNKNOWN_ROWS && (batch->turn + 1) * group->batch_rows >= group->rows) {
        group->plugin->close_cursor(lane->cursor);
        lane->cursor = NULL;
    }
}

bool row_batch_decode(struct row_batch *batch, const atomic_bool *cancelled)
{
    struct row_group *group = batch->group;
    bool going = true;
    pthread_mutex_lock(&group->lock);
    for (size_t i = 0; going && i <= group->lane_count; i++) {
        while (going && group->lanes[i].turn != batch->turn)
            going = wait_unless_cancelled(&group->changed, &group->lock, cancelled);
        if (going && i < group->lane_count) {
            pthread_mutex_unlock(&group->lock);
            read_lane(batch, i);
            pthread_mutex_lock(&group->lock);
        }
        group->lanes[i].turn += going;
        pthread_cond_broadcast(&group->changed);
    }
    batch->is_skipped = group->is_lost;
    if (batch->problem.kind && !batch->problem.row_count)
        group->is_lost = true;
    pthread_mutex_unlock(&group->lock);
    return going;
}

const struct ArrowArray *row_batch_column(const struct row_batch *batch, size_t column)
{
    size_t lane = 0;
    while (batch->group->lanes[lane].part.end_column <= column)
        lane++;
    return batch->rows[lane]->array.children[column - batch->group->lanes[lane].part.first_column];
}

void row_batch_release(struct row_batch *batch)
{
    for (size_t i = 0; i < batch->group->lane_count; i++)
        batch->group->plugin->close_rows(batch->rows[i]);
    row_group_release(batch->group);
}
