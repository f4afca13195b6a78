#include "formats/arrays/overlay.h"

#include <math.h>

#include "base/digest.h"

enum {
    MAX_DRAWN_OBJECTS = 1000, /* Bad ones are drawn beyond this too. */
    MAX_LISTED_OBJECTS = 50,
};

static bool is_bad(const struct object *object)
{
    return object->faults != 0;
}

static void add_stroke(struct overlay *overlay, const struct object_list *list, const double *from,
                       const double *to, uint8_t tint)
{
    struct stroke stroke = {.tint = tint};
    for (size_t axis = 0; axis < 2; axis++) {
        stroke.from[axis] = from[axis] * list->to_shares.scale[axis] + list->to_shares.offset[axis];
        stroke.to[axis] = to[axis] * list->to_shares.scale[axis] + list->to_shares.offset[axis];
    }
    buffer_append(&overlay->strokes, &stroke, sizeof stroke);
}

static void add_ring(struct overlay *overlay, const struct object_list *list, const double *points,
                     size_t count, uint8_t tint)
{
    for (size_t i = 0; i < count; i++)
        add_stroke(overlay, list, &points[2 * i], &points[2 * ((i + 1) % count)], tint);
}

/* The runs go down the columns, and every second one is the object. */
static void paint_runs(struct overlay *overlay, const struct object *object, uint8_t tint)
{
    const size_t height = (size_t)object->run_height;
    double total = 0;
    for (size_t i = 0; i < object->run_count; i++)
        total += object->runs[i];
    if (!height || total > LARGE_IMAGE_PIXELS ||
        !overlay_make_tints(overlay, height, (size_t)total / height))
        return;
    for (size_t i = 0, pixel = 0; i < object->run_count; pixel += (size_t)object->runs[i++]) {
        for (size_t at = pixel; i % 2 == 1 && at < pixel + (size_t)object->runs[i]; at++)
            overlay->tints.data[at % height * overlay->width + at / height] = tint;
    }
}

static void add_object(struct overlay *overlay, const struct object_list *list,
                       const struct object *object)
{
    const int64_t label = object->name
                              ? (int64_t)digest_of(object->name, strlen(object->name), 0).low
                              : object->label;
    const uint8_t tint = is_bad(object)
                             ? BAD_TINT
                             : tint_of_class(object->label == NO_CLASS ? label : object->label);
    const double *box = object->box, *points = object->points;
    add_ring(overlay, list,
             (double[]){box[BOX_LEFT], box[BOX_TOP], box[BOX_RIGHT], box[BOX_TOP], box[BOX_RIGHT],
                        box[BOX_BOTTOM], box[BOX_LEFT], box[BOX_BOTTOM]},
             4, tint);
    for (size_t i = 0; i < object->polygon_count; points += 2 * (size_t)object->polygon_sizes[i++])
        add_ring(overlay, list, points, object->polygon_sizes[i], tint);
    for (size_t i = 0; i < object->keypoint_count; i++) {
        if (object->keypoints[KEYPOINT_NUMBERS * i + 2] != 0)
            add_ring(overlay, list, &object->keypoints[KEYPOINT_NUMBERS * i], 1, tint);
    }
    if (object->run_lengths.at && object->runs)
        paint_runs(overlay, object, tint);
}

static bool is_bad_value(const struct dataset *dataset, const struct field *field, int64_t value)
{
    const uint64_t classes = dataset_classes(dataset, field);
    bool is_wrong = value < 0 || (classes && (uint64_t)value >= classes);
    for (size_t i = 0; dataset->mask_norms && i < dataset->mask_norms->stray_count; i++)
        is_wrong |= value == dataset->mask_norms->strays[i];
    return is_wrong;
}

static void paint_values(struct overlay *overlay, const struct table *table,
                         const struct field *field, const struct picture *mask)
{
    const struct mask_map *map = &table->dataset->options->mask_map;
    const struct numbers numbers = {mask->dtype, mask->bytes,
                                    mask->height * mask->width * mask->channels};
    if (!mask->bytes || !overlay_make_tints(overlay, mask->height, mask->width))
        return;
    for (size_t i = 0; i < mask->height * mask->width; i++) {
        const uint8_t *bytes = mask->bytes + i * mask->channels;
        const double number =
            !mask_map_is_given(map) || mask->dtype != DTYPE_U8
                ? numeric_value(numbers, i * mask->channels)
                : mask_map_find(map, mask->channels == 3
                                         ? (uint32_t)bytes[0] << 16 | bytes[1] << 8 | bytes[2]
                                         : *bytes * GREY_COLOUR);
        const int64_t value =
            fabs(number) < 0x1p53 && number == floor(number) ? (int64_t)number : -1;
        if (value != 0 && !label_is_ignored(field, value))
            overlay->tints.data[i] =
                is_bad_value(table->dataset, field, value) ? BAD_TINT : tint_of_class(value);
    }
}

static void add_mask(struct overlay *overlay, const struct table *table, size_t index,
                     size_t field_index, size_t upright_width, int orientation)
{
    const struct field *field = field_at(&table->schema, field_index);
    const struct column *column = table_column(table, field_index);
    struct image_decoder decoder = {0};
    struct buffer upright = {0};
    struct image image = {0};
    struct value value;
    if (!stored_value(field, column, index, &value))
        return;
    const struct geometry geometry = shape_geometry(&value.shape);
    if (field->form == FORM_IMAGE)
        overlay->tints.failed |=
            !image_decode(&decoder, column->cells[index].bytes, column->cells[index].size, NULL,
                          mask_need(table->dataset), &image);
    else if (geometry.is_picture && geometry.channels == 1)
        image.picture = (struct picture){geometry.height, geometry.width, 1, value.numbers.dtype,
                                         value.numbers.bytes};
    /* A mask that is as wide as the upright image was drawn on that. */
    const bool is_upright = orientation <= 1 || (orientation_swaps_sides(orientation) &&
                                                 image.picture.width == upright_width &&
                                                 image.picture.width != image.picture.height);
    if (image.picture.bytes &&
        (is_upright || picture_turn_upright(&image.picture, orientation, &upright)))
        paint_values(overlay, table, field, &image.picture);
    buffer_free(&upright);
    image_decoder_free(&decoder);
}

void make_overlay(const struct table *table, size_t index, const struct picture *upright,
                  int orientation, struct overlay *overlay)
{
    const size_t mask = schema_find_role(&table->schema, ROLE_MASK);
    const struct object_list *list = table->objects ? &table->objects[index] : NULL;
    if (mask != NO_FIELD)
        add_mask(overlay, table, index, mask, upright->width, orientation);
    /* The bad objects come last, so that nothing covers them. */
    for (size_t pass = 0; list && list->is_checked && pass < 2; pass++) {
        for (size_t i = 0, drawn = 0; i < list->count && drawn < MAX_DRAWN_OBJECTS; i++) {
            if (is_bad(&list->items[i]) == pass && ++drawn)
                add_object(overlay, list, &list->items[i]);
        }
    }
}

static json_t *object_to_values(const struct object_list *list, const struct object *object)
{
    json_t *values = json_pack("{sI}", "object", (json_int_t)(object - list->items)),
           *box = json_array();
    if (object->name)
        json_put(&values, "class", json_from_bytes(object->name));
    if (object->label != NO_CLASS)
        json_put(&values, "label", json_integer(object->label));
    for (size_t side = 0; side < BOX_SIDES; side++)
        json_push(&box, json_from_real(round(object->box[side] * 1000) / 1000));
    json_put(&values, "box", box);
    if (is_bad(object))
        json_put(&values, "marked", json_true());
    return values;
}

json_t *objects_to_values(const struct object_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count && json_array_size(array) < (size_t)2 * MAX_LISTED_OBJECTS;
         i++) {
        if (i < MAX_LISTED_OBJECTS || is_bad(&list->items[i]))
            json_push(&array, object_to_values(list, &list->items[i]));
    }
    return array;
}
