/* Turns a table's values into the recipe's products. */
#include <math.h>

#include "formats/arrays/table_check.h"

void assign_output_fields(struct table_check *table_check)
{
    const struct table *table = table_check->table;
    const struct output_schema *output_schema = table->dataset->output_schema;
    const size_t count = field_count(&table->schema);
    size_t needed[2] = {0}; /* Of the rest, and of the answers. */
    size_t present[2] = {0};
    bool fits = table->schema.known_schema == output_schema->known_schema;
    for (size_t i = 0; i < output_field_count(output_schema); i++)
        needed[field_is_answer(&output_field_at(output_schema, i)->field)] +=
            !output_field_at(output_schema, i)->is_ragged;
    for (size_t i = 0; fits && i < count; i++) {
        struct field_state *field_state = &table_check->field_states[i];
        if (field_state->field->role == ROLE_SPLIT)
            continue;
        field_state->output_field = output_schema_find(output_schema, field_state->field->title, i);
        fits = field_state->output_field &&
               output_schema_suits(table->dataset, field_state->output_field, field_state->field);
        present[field_is_answer(field_state->field)] +=
            fits && !field_state->output_field->is_ragged;
    }
    if (fits && present[0] == needed[0] && (present[1] == needed[1] || present[1] == 0))
        table_check->shard_schema =
            present[1] == needed[1] ? &output_schema->whole : &output_schema->unanswered;
    for (size_t i = 0; !table_check->shard_schema && i < count; i++)
        table_check->field_states[i].output_field = NULL;
}

/* Each step reads one of the two buffers and writes the other. */
static struct buffer *free_buffer(struct table_check *table_check, const struct picture *picture)
{
    return &table_check->pictures[picture->bytes == table_check->pictures[0].data];
}

static bool transpose_picture(struct table_check *table_check, struct picture *picture,
                              bool to_planes)
{
    const size_t pixels = picture->height * picture->width;
    uint8_t *out = buffer_reuse(free_buffer(table_check, picture), picture_size(picture));
    if (out)
        transpose(picture->bytes, to_planes ? pixels : picture->channels,
                  to_planes ? picture->channels : pixels, dtype_size(picture->dtype), out);
    picture->bytes = out;
    return out != NULL;
}

/* A mask's margins are ignored, if its dtype can say so. */
static double margin_of(const struct table_check *table_check, const struct field *mask,
                        enum dtype dtype)
{
    for (size_t i = 0; i < mask->ignored.count; i++) {
        uint8_t room[sizeof(double)];
        const struct numbers ignored = {DTYPE_I64, (const uint8_t *)&mask->ignored.values[i], 1};
        if (numeric_cast(table_check->compute, ignored, 1, dtype, room) == 1)
            return (double)mask->ignored.values[i];
    }
    return 0;
}

/* Returns false without memory. */
static bool reshape(struct table_check *table_check, const struct field_state *field_state,
                    struct value *value)
{
    const struct output_field *output_field = field_state->output_field;
    const struct geometry wanted = output_field->geometry.is_picture
                                       ? output_field->geometry
                                       : shape_geometry(&output_field->shape);
    const uint64_t *dims = value->shape.dims;
    const struct geometry own = field_state->field->form == FORM_IMAGE
                                    ? (struct geometry){true, false, dims[0], dims[1], dims[2]}
                                    : shape_geometry(&value->shape);
    if (!own.is_picture)
        return true;
    struct picture picture = {own.height, own.width, own.channels, value->numbers.dtype,
                              value->numbers.bytes};
    struct framing framing = table_check->table->dataset->options->resize;
    framing.nearest =
        field_state->field->role == ROLE_MASK ||
        (field_state->field->role != ROLE_DATA && field_state->field->form != FORM_IMAGE);
    framing.fill = field_state->field->role == ROLE_MASK
                       ? margin_of(table_check, field_state->field, picture.dtype)
                       : 0;

    if ((own.channels_first && picture.channels > 1 &&
         !transpose_picture(table_check, &picture, false)) ||
        (value->orientation > 1 &&
         !picture_turn_upright(&picture, value->orientation, free_buffer(table_check, &picture))) ||
        (framing.height && !picture_resize(&picture, &framing, &table_check->scratch,
                                           free_buffer(table_check, &picture))) ||
        (picture.channels == 1 && wanted.channels == 3 &&
         !picture_grey_to_rgb(&picture, free_buffer(table_check, &picture))) ||
        (wanted.channels_first && picture.channels > 1 &&
         !transpose_picture(table_check, &picture, true)))
        return false;
    const bool fits = picture.height == wanted.height && picture.width == wanted.width &&
                      picture.channels == wanted.channels;
    value->numbers = (struct numbers){picture.dtype, picture.bytes,
                                      picture.height * picture.width * picture.channels};
    value->shape = fits ? output_field->shape
                        : (struct shape){3, {picture.height, picture.width, picture.channels}};
    return true;
}

static double divisor_of(const struct output_field *output_field, enum dtype dtype)
{
    return !output_field->is_normalized ? 1 : dtype == DTYPE_U16 ? UINT16_MAX : UINT8_MAX;
}

/* Casts the numbers of records from `index` on, which have `width` each. */
static void cast(struct table_check *table_check, const struct field_state *field_state,
                 size_t index, struct numbers numbers, size_t width, uint8_t *out)
{
    const struct output_field *output_field = field_state->output_field;
    for (size_t done = 0; done < numbers.count;) {
        const struct numbers rest = {
            numbers.dtype, numbers.bytes + done * dtype_size(numbers.dtype), numbers.count - done};
        const size_t at =
            numeric_cast(table_check->compute, rest, divisor_of(output_field, numbers.dtype),
                         output_field->dtype, out + done * dtype_size(output_field->dtype));
        if (at == rest.count)
            return;
        const size_t record = index + (done + at) / width;
        const double number = numeric_value(rest, at);
        const fault_set excuses =
            MEANINGLESS | (isfinite(number) ? 0 : FAULT_BIT(FAULT_BLANK_CELL));
        if (!(table_check->table->faults[record] & excuses))
            table_fault(table_check->table, record, FAULT_OVERFLOW,
                        "\"%s\" holds %.9g at element %zu, which does not fit %s",
                        field_state->field->name, number, (done + at) % width,
                        dtype_name(output_field->dtype));
        done = (record - index + 1) * width;
    }
}

void convert_column(struct table_check *table_check, struct field_state *field_state)
{
    struct table *table = table_check->table;
    const struct output_field *output_field = field_state->output_field;
    const struct field *field = field_state->field;
    if (field->role == ROLE_LABEL) {
        field_state->made_values = (const uint8_t *)table_check->labels;
        return;
    }
    if (field->form != FORM_DENSE) {
        field_state->made_cells =
            arena_zeros(&table->arena, table->count * sizeof *field_state->made_cells);
        return;
    }
    const bool is_reshaped =
        output_field->geometry.is_picture && field->form == output_field->field.form;
    field_state->made_values = field_state->column->values;
    if (!is_reshaped && output_field->dtype == field->dtype)
        return;
    const size_t width = shape_elements(&output_field->shape);
    uint8_t *out = arena_zeros(&table->arena, table->count * output_field_size(output_field));
    field_state->made_values = out;
    if (out && !is_reshaped)
        cast(table_check, field_state, 0,
             (struct numbers){field->dtype, field_state->column->values, table->count * width},
             width, out);
    for (size_t i = 0; is_reshaped && i < table->count && !table->arena.failed; i++) {
        struct value value = dense_value(field_state, i);
        table->arena.failed |= !reshape(table_check, field_state, &value);
        if (!table->arena.failed)
            cast(table_check, field_state, i, value.numbers, width,
                 out + i * output_field_size(output_field));
    }
}

/* Where records differ in dtype and --dtype names none, whole numbers must not be rounded to fit
 * the floats of other records. */
static void refuse_rounding(struct table_check *table_check, const struct field_state *field_state,
                            size_t index, struct numbers source, struct numbers made)
{
    struct table *table = table_check->table;
    if (!field_state->output_field->is_widened || table->dataset->options->has_dtype ||
        dtype_is_float(source.dtype) || !dtype_is_float(made.dtype) || source.count == 0)
        return;
    const size_t size = source.count * dtype_size(source.dtype);
    uint8_t *restored = buffer_reuse(&table_check->scratch, size);
    table->arena.failed |= !restored;
    if (restored &&
        (numeric_cast(table_check->compute, made, 1, source.dtype, restored) < source.count ||
         memcmp(restored, source.bytes, size) != 0))
        table_fault(table, index, FAULT_OVERFLOW,
                    "\"%s\" holds %s values that would be rounded in the %s of other records",
                    field_state->field->name, dtype_name(source.dtype), dtype_name(made.dtype));
}

struct value convert_cell(struct table_check *table_check, struct field_state *field_state,
                          size_t index, const struct value *value)
{
    struct table *table = table_check->table;
    const struct output_field *output_field = field_state->output_field;
    struct value made = *value;
    if (table->faults[index] & ARRAY_UNWRITABLE || !value->numbers.bytes)
        return (struct value){0};
    if (output_field->geometry.is_picture || field_state->field->form == FORM_IMAGE)
        table->arena.failed |= !reshape(table_check, field_state, &made);
    if (!output_field->is_ragged && !shape_equal(&made.shape, &output_field->shape)) {
        table_fault(table, index, FAULT_SHAPE, "\"%s\" has the shape %s, and the shards hold %s",
                    field_state->field->name, shape_text(&made.shape).text,
                    shape_text(&output_field->shape).text);
        return (struct value){0};
    }
    const size_t size = made.numbers.count * dtype_size(output_field->dtype);
    uint8_t *out = arena_zeros(&table->arena, size);
    const struct numbers result = {output_field->dtype, out, made.numbers.count};
    if (out) {
        cast(table_check, field_state, index, made.numbers, made.numbers.count, out);
        refuse_rounding(table_check, field_state, index, made.numbers, result);
    }
    field_state->made_cells[index] = (struct cell){.bytes = out, .size = size};
    return (struct value){result, made.shape, 0};
}
