#include "formats/arrays/objects.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/arrays/table.h"

static void print_place(struct buffer *out, const struct object_list *list,
                        const struct object *object)
{
    if (object->line)
        buffer_printf(out, "line %" PRIu64 ", ", object->line);
    if (span_size(object->id) > 0)
        buffer_printf(out, "annotation %.*s", (int)min_u64(span_size(object->id), 40),
                      object->id.at);
    else
        buffer_printf(out, "object %td", object - list->items);
}

void print_other_objects(struct buffer *out, const struct object_list *list, fault_set fault)
{
    const size_t max_named = 5;
    size_t count = 0;
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        if (!(object->faults & fault) || count++ == 0 || count > max_named)
            continue;
        buffer_print(out, count == 2 ? ". The rule also applies to " : "; ");
        print_place(out, list, object);
    }
    if (count > max_named)
        buffer_printf(out, "; and %zu more", count - max_named);
}

void object_fault(struct table *table, size_t index, struct object *object, enum array_fault fault,
                  const char *format, ...)
{
    const struct object_list *list = &table->objects[index];
    if (object)
        object->faults |= FAULT_BIT(fault);
    if (object && fault == FAULT_ANNOTATION_INVALID)
        object->is_invalid = true;
    if (table->faults[index] & FAULT_BIT(fault))
        return;
    struct buffer text = {0};
    if (list->file)
        buffer_printf(&text, "%.200s", list->file);
    if (object && !table->lines) {
        buffer_print(&text, text.size ? ", " : "");
        print_place(&text, list, object);
    }
    if (object && object->name)
        buffer_printf(&text, " (%.60s)", object->name);
    buffer_print(&text, text.size ? ": " : "");
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    table_fault(table, index, fault, "%s", buffer_text(&text));
    table->arena.failed |= text.failed;
    buffer_free(&text);
}

static void move_point(double point[2], const struct linear_map *map, bool swaps)
{
    const double x = point[swaps], y = point[!swaps];
    point[0] = x * map->scale[0] + map->offset[0];
    point[1] = y * map->scale[1] + map->offset[1];
}

/* If `swaps` is set, the axes change places before the map applies. */
static void move_object(struct object *object, const struct linear_map *map, bool swaps)
{
    double *box = object->box;
    move_point(&box[BOX_LEFT], map, swaps);
    move_point(&box[BOX_RIGHT], map, swaps);
    for (size_t axis = 0; axis < 2; axis++) {
        const double start = box[axis], end = box[BOX_RIGHT + axis];
        box[axis] = map->scale[axis] < 0 ? end : start;
        box[BOX_RIGHT + axis] = map->scale[axis] < 0 ? start : end;
    }
    for (size_t i = 0; i < object->point_count; i++)
        move_point(&object->points[2 * i], map, swaps);
    for (size_t i = 0; i < object->keypoint_count; i++) {
        double *keypoint = &object->keypoints[KEYPOINT_NUMBERS * i];
        if (keypoint[2] != 0)
            move_point(keypoint, map, swaps);
    }
}

void objects_move(struct object_list *list, struct linear_map map)
{
    for (size_t i = 0; i < list->count; i++)
        move_object(&list->items[i], &map, false);
    for (size_t axis = 0; axis < 2; axis++) {
        list->to_shares.scale[axis] /= map.scale[axis];
        list->to_shares.offset[axis] -= map.offset[axis] * list->to_shares.scale[axis];
    }
}

void objects_turn_upright(struct object_list *list)
{
    const int orientation = list->orientation;
    const bool swaps = orientation_swaps_sides(orientation);
    const bool mirrors[] = {
        orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7,
        orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8};
    if (orientation <= 1)
        return;
    const double size[] = {swaps ? list->height : list->width, swaps ? list->width : list->height};
    const struct linear_map map = {{mirrors[0] ? -1 : 1, mirrors[1] ? -1 : 1},
                                   {mirrors[0] * size[0], mirrors[1] * size[1]}};
    for (size_t i = 0; i < list->count; i++) {
        move_object(&list->items[i], &map, swaps);
        list->items[i].run_lengths = (struct span){0};
    }
    list->width = size[0];
    list->height = size[1];
    list->orientation = 0;
}
