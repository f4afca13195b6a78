/* Shows one record, for `shardvet show` and for the examples of the HTML page. */
#include <inttypes.h>
#include <math.h>

#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/overlay.h"
#include "formats/codecs/image.h"

enum {
    MAX_SHOWN_NUMBERS = 32,
    MAX_SHOWN_TEXT = 400,
};

struct display {
    const struct table *table;
    size_t index;
    json_t *values;
    struct buffer drawing;
    struct buffer *png; /* If not NULL, this gets the first picture, and none is drawn as text. */
};

static void draw(struct display *display, const struct field *field, const struct picture *picture,
                 int orientation)
{
    struct overlay overlay = {0};
    if (field->role == ROLE_DATA)
        make_overlay(display->table, display->index, picture, orientation, &overlay);
    if (!display->png)
        draw_picture(&display->drawing, picture, &overlay);
    else if (display->png->size == 0)
        draw_thumbnail(display->png, picture, &overlay);
    overlay_free(&overlay);
}

json_t *number_to_json(struct numbers numbers, size_t index)
{
    const double number = numeric_value(numbers, index);
    if (!isfinite(number))
        return json_string(isnan(number) ? "NaN" : number > 0 ? "+Inf" : "-Inf");
    if (numbers.dtype == DTYPE_I64)
        return json_integer((json_int_t)load_le64(numbers.bytes + index * sizeof(int64_t)));
    return dtype_is_float(numbers.dtype) || number >= 0x1p63 ? json_real(number)
                                                             : json_integer((json_int_t)number);
}

static json_t *value_to_json(const struct value *value)
{
    const struct numbers numbers = value->numbers;
    if (value->shape.rank == 0)
        return number_to_json(numbers, 0);
    json_t *object = json_pack("{ss so}", "dtype", dtype_code(numbers.dtype), "shape",
                               json_from_counts(value->shape.dims, value->shape.rank));
    if (numbers.count <= MAX_SHOWN_NUMBERS) {
        json_t *list = json_array();
        for (size_t i = 0; i < numbers.count; i++)
            json_push(&list, number_to_json(numbers, i));
        json_put(&object, "values", list);
        return object;
    }
    const struct moments all =
        numeric_summarize(&(struct compute){0}, numbers, (struct channels){1, 1}).channels[0];
    if (all.count > 0 && isfinite(all.mean)) {
        json_put(&object, "min", json_real(all.min));
        json_put(&object, "max", json_real(all.max));
        json_put(&object, "mean", json_real(all.mean));
    }
    return object;
}

static json_t *text_to_json(const struct value *value)
{
    struct buffer text = {0};
    const size_t size = value->numbers.count;
    if (memchr(value->numbers.bytes, 0, size)) {
        buffer_printf(&text, "(%zu bytes)", size);
    } else {
        buffer_append(&text, value->numbers.bytes, min_u64(size, MAX_SHOWN_TEXT));
        buffer_print(&text, size > MAX_SHOWN_TEXT ? "..." : "");
    }
    json_t *string = text.failed ? NULL : json_from_bytes(buffer_text(&text));
    buffer_free(&text);
    return string;
}

static void draw_numbers(struct display *display, const struct field *field,
                         const struct value *value)
{
    const struct geometry geometry = shape_geometry(&value->shape);
    struct picture picture = {.height = geometry.height,
                              .width = geometry.width,
                              .channels = geometry.channels,
                              .dtype = value->numbers.dtype,
                              .bytes = value->numbers.bytes};
    struct buffer pixels = {0};
    if (geometry.is_picture && geometry.channels_first &&
        buffer_reuse(&pixels, picture_size(&picture))) {
        transpose(picture.bytes, picture.channels, picture.height * picture.width,
                  dtype_size(picture.dtype), pixels.data);
        picture.bytes = pixels.data;
    }
    if (geometry.is_picture)
        draw(display, field, &picture, 0);
    buffer_free(&pixels);
}

static json_t *show_image(struct display *display, const struct field *field,
                          const struct cell *cell)
{
    struct image_decoder decoder = {0};
    struct buffer upright = {0};
    struct image image;
    json_t *object = NULL;
    if (image_decode(&decoder, cell->bytes, cell->size, cell->name,
                     field->role == ROLE_MASK ? mask_need(display->table->dataset) : NEED_PIXELS,
                     &image)) {
        struct picture *picture = &image.picture;
        const uint64_t shape[] = {picture->height, picture->width, picture->channels};
        object = json_pack("{ss? so}", "kind", image.kind, "shape",
                           image.is_sized ? json_from_counts(shape, 2 + (picture->channels > 1))
                                          : json_null());
        if (picture->bytes && field->role != ROLE_MASK &&
            (image.orientation <= 1 || picture_turn_upright(picture, image.orientation, &upright)))
            draw(display, field, picture, image.orientation);
    }
    buffer_free(&upright);
    image_decoder_free(&decoder);
    return object;
}

static void show_label(struct display *display, const struct field *field,
                       const struct value *value)
{
    const struct dataset *dataset = display->table->dataset;
    json_t *shown = field->form == FORM_TEXT ? text_to_json(value) : value_to_json(value);
    const int64_t number = json_is_string(shown)
                               ? dataset_class_number(dataset, json_string_value(shown))
                           : json_is_integer(shown) ? json_integer_value(shown)
                                                    : -1;
    json_t *name =
        dataset->class_numbers && (uint64_t)number < strings_count(&dataset->class_names)
            ? json_from_bytes(strings_get(&dataset->class_names, (size_t)number))
            : json_incref(json_array_get(display->table->schema.class_names, (size_t)number));
    json_put(&display->values, field->title,
             number < 0 ? json_incref(shown) : json_integer(number));
    if (name)
        json_put(&display->values, "class", name);
    json_decref(shown);
}

static json_t *show_with_thumbnail(const struct records *records, size_t index, struct buffer *png)
{
    const struct table *table = records->decoded;
    struct display display = {.table = table, .index = index, .values = json_object(), .png = png};
    if (table->members && table->members[index])
        json_put(&display.values, "member", json_from_bytes(table->members[index]));
    const struct known_schema *known_schema = table->schema.known_schema;
    const bool is_done =
        table->faults[index] & ARRAY_UNDECODABLE ||
        (known_schema && known_schema->show(table, index, &display.values, &display.drawing));
    for (size_t i = 0; !is_done && i < field_count(&table->schema); i++) {
        const struct field *field = field_at(&table->schema, i);
        const struct column *column = table_column(table, i);
        struct value value;
        if (field->describes_objects || !stored_value(field, column, index, &value))
            continue;
        if (field->role == ROLE_LABEL)
            show_label(&display, field, &value);
        else
            json_put(&display.values, field->title,
                     field->form == FORM_IMAGE  ? show_image(&display, field, &column->cells[index])
                     : field->form == FORM_TEXT ? text_to_json(&value)
                                                : value_to_json(&value));
        if (field->form != FORM_IMAGE && field_is_picture(field))
            draw_numbers(&display, field, &value);
    }
    if (!is_done && table->objects)
        json_put(&display.values, "objects", objects_to_values(&table->objects[index]));
    /* The key "picture" is reserved for the drawing, so a field of that name gets another. */
    json_t *field_named_picture = json_incref(json_object_get(display.values, "picture"));
    if (field_named_picture)
        json_put(&display.values, "picture_", field_named_picture);
    json_object_del(display.values, "picture");
    if (display.drawing.size > 0 || display.drawing.failed)
        json_put(&display.values, "picture",
                 display.drawing.failed ? NULL : json_string(buffer_text(&display.drawing)));
    buffer_free(&display.drawing);
    return display.values;
}

bool print_table_class(const struct records *records, size_t index, size_t which,
                       struct buffer *out)
{
    const struct table *table = records->decoded;
    const size_t data = schema_find_role(&table->schema, ROLE_DATA),
                 label = schema_find_role(&table->schema, ROLE_LABEL);
    struct value value;
    if (data == NO_FIELD || table->schema.known_schema ||
        !field_is_picture(field_at(&table->schema, data)))
        return false;
    if (label == NO_FIELD) {
        const struct object *object = table->objects && which < table->objects[index].count
                                          ? &table->objects[index].items[which]
                                          : NULL;
        if (object && object->name)
            buffer_print(out, object->name);
        else if (object && object->label != NO_CLASS)
            buffer_printf(out, "%" PRId64, object->label);
        return out->size > 0;
    }
    if (which > 0 ||
        !stored_value(field_at(&table->schema, label), table_column(table, label), index, &value))
        return false;
    struct display display = {.table = table, .values = json_object()};
    show_label(&display, field_at(&table->schema, label), &value);
    const json_t *name = json_object_get(display.values, "class"),
                 *shown = json_object_get(display.values, field_at(&table->schema, label)->title);
    if (json_is_integer(shown) && !name)
        buffer_printf(out, "%lld", json_integer_value(shown));
    else
        buffer_print(out, text_of(name ? name : shown));
    out->failed |= !display.values;
    json_decref(display.values);
    return out->size > 0;
}

json_t *show_table_record(const struct format *format, const struct records *records, size_t index)
{
    (void)format;
    return show_with_thumbnail(records, index, NULL);
}

json_t *show_table_example(const struct records *records, size_t index, struct buffer *png,
                           json_t **example)
{
    const struct schema *schema = &((const struct table *)records->decoded)->schema;
    if (schema->known_schema && schema->known_schema->board_side)
        json_put(example, "side", json_from_count(schema->known_schema->board_side(schema)));
    return show_with_thumbnail(records, index, png);
}
