/* Moves a record's objects as its image is resized, and stores them in the cells that shards get.
 */
#include <math.h>

#include "formats/arrays/convert/converter.h"

static double clamped(double value, double most)
{
    return fmin(fmax(value, 0), most);
}

/* `visible` is the part of the frame that shows the image. */
static void clip_object(struct object *object, const double visible[BOX_SIDES], bool may_drop)
{
    for (size_t side = 0; side < BOX_SIDES; side++) {
        const double start = visible[side % 2], end = visible[BOX_RIGHT + side % 2];
        object->box[side] = start + clamped(object->box[side] - start, end - start);
    }
    object->is_dropped |=
        may_drop && ((float)object->box[BOX_RIGHT] <= (float)object->box[BOX_LEFT] ||
                     (float)object->box[BOX_BOTTOM] <= (float)object->box[BOX_TOP]);
    for (size_t i = 0; may_drop && i < object->keypoint_count; i++) {
        double *point = &object->keypoints[KEYPOINT_NUMBERS * i];
        if (point[0] < visible[BOX_LEFT] || point[0] > visible[BOX_RIGHT] ||
            point[1] < visible[BOX_TOP] || point[1] > visible[BOX_BOTTOM])
            memset(point, 0, KEYPOINT_NUMBERS * sizeof *point);
    }
}

static void place_objects(const struct table *table, struct object_list *list)
{
    const struct framing framing = framing_for(table, (size_t)list->height, (size_t)list->width);
    double visible[BOX_SIDES] = {0, 0, list->width, list->height};
    list->is_placed = true;
    if (!(list->width > 0))
        return;
    if (framing.height) {
        const struct placement place =
            framing_place(&framing, (size_t)list->height, (size_t)list->width);
        const double scale[] = {(double)place.columns / place.width,
                                (double)place.rows / place.height};
        const double left = (double)place.left, top = (double)place.top;
        objects_move(list,
                     (struct linear_map){{scale[0], scale[1]},
                                         {left - (list->width - place.width) / 2 * scale[0],
                                          top - (list->height - place.height) / 2 * scale[1]}});
        memcpy(visible,
               (double[]){left, top, left + (double)place.columns, top + (double)place.rows},
               sizeof visible);
        list->width = (double)framing.width;
        list->height = (double)framing.height;
    }
    for (size_t i = 0; i < list->count; i++)
        clip_object(&list->items[i], visible, framing.height && framing.fit == FIT_CROP);
}

static void add_floats(struct buffer *out, const double *numbers, size_t count)
{
    float *floats = buffer_extend(out, count * sizeof *floats);
    for (size_t i = 0; floats && i < count; i++)
        floats[i] = (float)(numbers ? numbers[i] : 0);
}

/* An object with fewer keypoints than `keypoints` gets unlabelled ones. */
static void add_object(struct buffer *out, enum object_field kind, const struct object *object,
                       int32_t number, size_t keypoints)
{
    if (kind == OBJECT_BOXES)
        add_floats(out, object->box, BOX_SIDES);
    if (kind == OBJECT_LABELS)
        buffer_append(out, &object->label, sizeof object->label);
    if (kind == OBJECT_FLAGS)
        buffer_append(out, &(uint8_t){(uint8_t)object->flags}, 1);
    if (kind == OBJECT_POLYGONS)
        add_floats(out, object->points, 2 * object->point_count);
    if (kind == OBJECT_POLYGON_SIZES)
        buffer_append(out, object->polygon_sizes, object->polygon_count * sizeof(uint32_t));
    for (size_t i = 0; kind == OBJECT_POLYGON_OWNERS && i < object->polygon_count; i++)
        buffer_append(out, &number, sizeof number);
    if (kind == OBJECT_KEYPOINTS) {
        add_floats(out, object->keypoints, KEYPOINT_NUMBERS * object->keypoint_count);
        add_floats(out, NULL, KEYPOINT_NUMBERS * (keypoints - object->keypoint_count));
    }
}

static void fill_object_fields(struct converter *converter, size_t index)
{
    struct table *table = converter->table;
    const struct object_list *list = &table->objects[index];
    struct buffer *out = &converter->scratch;
    size_t keypoints = 0;
    for (size_t i = 0; i < list->count; i++)
        keypoints = max_u64(keypoints, list->items[i].keypoint_count);
    if (keypoints * list->count > MAX_RECORD / sizeof(double)) {
        table_fault(table, index, FAULT_TOO_LARGE,
                    "its keypoints take more than the limit of 1 GiB");
        return;
    }
    for (enum object_field kind = 0; kind < OBJECT_FIELDS; kind++) {
        const size_t field = table->schema.boxes.of_objects[kind];
        struct cell *cells = field == NO_FIELD ? NULL : table_column(table, field)->cells;
        out->size = 0;
        for (int32_t i = 0, kept = 0; cells && (size_t)i < list->count; i++) {
            if (object_is_kept(&list->items[i]))
                add_object(out, kind, &list->items[i], kept++, keypoints);
        }
        table->arena.failed |= out->failed;
        if (cells)
            cells[index] = (struct cell){
                .bytes = (const uint8_t *)arena_copy(&table->arena, out->data, out->size),
                .size = out->size};
    }
}

/* The bytes of a column belong to the table, so they may be changed. */
static void store_number(struct converter *converter, size_t index, struct number_place place,
                         size_t object, double number)
{
    struct table *table = converter->table;
    struct value value;
    const size_t at = place.first + object * place.step;
    if (place.field == NO_FIELD ||
        !stored_value(field_at(&table->schema, place.field), table_column(table, place.field),
                      index, &value) ||
        at >= value.numbers.count)
        return;
    const enum dtype dtype = value.numbers.dtype;
    number = dtype_is_float(dtype) ? number : round(number);
    numeric_cast(converter->compute, (struct numbers){DTYPE_F64, (const uint8_t *)&number, 1}, 1,
                 dtype, (uint8_t *)value.numbers.bytes + at * dtype_size(dtype));
}

static void update_foreign_fields(struct converter *converter, size_t index)
{
    const struct box_fields *fields = &converter->table->schema.boxes;
    const struct object_list *list = &converter->table->objects[index];
    for (size_t i = 0; i < list->count; i++) {
        for (size_t axis = 0; axis < 2; axis++) {
            const double unit = !list->are_shares ? 1 : axis ? list->height : list->width;
            const double start = list->items[i].box[axis] / unit;
            const double end = list->items[i].box[BOX_RIGHT + axis] / unit;
            store_number(converter, index, fields->sides[axis], i,
                         fields->form == BOX_AS_CENTRE_AND_SIZE ? (start + end) / 2 : start);
            store_number(converter, index, fields->sides[2 + axis], i,
                         fields->form == BOX_AS_CORNERS ? end : end - start);
        }
    }
    store_number(converter, index, fields->width, 0, list->width);
    store_number(converter, index, fields->height, 0, list->height);
}

void store_objects(struct converter *converter, size_t index, int image_orientation)
{
    struct table *table = converter->table;
    struct object_list *list = &table->objects[index];
    const bool is_written = converter->shard_schema || table->dataset->export_schema;
    const bool is_foreign = table->schema.boxes.kind != BOXES_IN_OBJECT_FIELDS;
    const bool moves = table->dataset->options->resize.height || image_orientation > 1;
    if (!list->is_checked || list->is_placed)
        return;
    if (is_written && (moves || !is_foreign))
        place_objects(table, list);
    if (list->is_placed && is_foreign && list->width > 0)
        update_foreign_fields(converter, index);
    if (!is_foreign && (table->dataset->purpose == PURPOSE_SHARDS || needs_hashes(table->dataset)))
        fill_object_fields(converter, index);
}
