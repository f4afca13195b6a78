#include "formats/arrays/convert/converter.h"

#include <math.h>

/* Finds each field's output field. Returns the tensors that the table fills, or NULL if its fields
 * differ from those of the output schema. */
static const struct shard_schema *match_fields(const struct table *table,
                                               struct output_column *columns)
{
    const struct output_schema *schema = table->dataset->output_schema;
    /* Index 1 counts the labels, targets and masks, and index 0 the other fields. */
    size_t needed[2] = {0};
    size_t present[2] = {0};
    for (size_t i = 0; i < output_field_count(schema); i++)
        needed[field_is_ground_truth(&output_field_at(schema, i)->field)] +=
            !output_field_at(schema, i)->is_ragged;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        const struct field *source = field_at(&table->schema, i);
        if (source->role == ROLE_SPLIT)
            continue;
        const struct output_field *field = output_schema_find(schema, source->title, i);
        if (!field && (source->describes_objects || source->is_never_written))
            continue;
        if (!field || !output_schema_accepts(table->dataset, field, source))
            return NULL;
        columns[i] = (struct output_column){.source = source, .field = field};
        present[field_is_ground_truth(source)] += !field->is_ragged;
    }
    if (table->schema.known_schema != schema->known_schema || present[0] != needed[0])
        return NULL;
    return present[1] == needed[1] ? &schema->with_answers
           : present[1] == 0       ? &schema->without_answers
                                   : NULL;
}

void converter_begin(struct converter *converter, struct table *table,
                     const struct compute *compute)
{
    const size_t size = field_count(&table->schema) * sizeof *converter->columns;
    converter->table = table;
    converter->compute = compute;
    converter->shard_schema = NULL;
    converter->columns = arena_zeros(&table->arena, size);
    if (!converter->columns || !table->dataset->output_schema || table->is_extra_array)
        return;
    converter->shard_schema = match_fields(table, converter->columns);
    if (!converter->shard_schema)
        memset(converter->columns, 0, size);
}

void converter_free(struct converter *converter)
{
    buffer_free(&converter->pictures[0]);
    buffer_free(&converter->pictures[1]);
    buffer_free(&converter->scratch);
}

/* Returns the buffer that does not hold the picture, for the next operation to write into. */
static struct buffer *spare_buffer(struct converter *converter, const struct picture *picture)
{
    return &converter->pictures[picture->bytes == converter->pictures[0].data];
}

static bool transpose_picture(struct converter *converter, struct picture *picture, bool to_planes)
{
    const size_t pixels = picture->height * picture->width;
    uint8_t *out = buffer_reuse(spare_buffer(converter, picture), picture_size(picture));
    if (out)
        transpose(picture->bytes, to_planes ? pixels : picture->channels,
                  to_planes ? picture->channels : pixels, dtype_size(picture->dtype), out);
    picture->bytes = out;
    return out != NULL;
}

/* A mask is padded with an ignored label if its dtype can hold one, and otherwise with 0. */
static double padding_value(const struct converter *converter, const struct field *mask,
                            enum dtype dtype)
{
    for (size_t i = 0; i < mask->ignored.count; i++) {
        uint8_t room[sizeof(double)];
        const struct numbers ignored = {DTYPE_I64, (const uint8_t *)&mask->ignored.values[i], 1};
        if (numeric_cast(converter->compute, ignored, 1, dtype, room) == 1)
            return (double)mask->ignored.values[i];
    }
    return 0;
}

struct framing framing_for(const struct table *table, size_t height, size_t width)
{
    const struct array_options *options = table->dataset->options;
    struct framing framing = options->resize;
    /* Cropping would cut objects off, so images with boxes are padded by default. */
    framing.fit = table->schema.boxes.kind && !options->has_fit ? FIT_PAD : framing.fit;
    /* The long side is rounded down, as torchvision does it. */
    if (options->fits_short_side && height > 0 && width > 0) {
        framing.height = options->resize.height * height / min_u64(height, width);
        framing.width = options->resize.height * width / min_u64(height, width);
    }
    return framing;
}

bool turn_and_resize(struct converter *converter, const struct field *source,
                     const struct value *value, struct picture *picture)
{
    const struct geometry own = value_geometry(source, value);
    const bool swaps = orientation_swaps_sides(value->orientation);
    *picture = (struct picture){.height = own.height,
                                .width = own.width,
                                .channels = own.channels,
                                .dtype = value->numbers.dtype,
                                .bytes = value->numbers.bytes};
    struct framing framing = framing_for(converter->table, swaps ? own.width : own.height,
                                         swaps ? own.height : own.width);
    framing.nearest =
        source->role == ROLE_MASK || (source->role != ROLE_DATA && source->form != FORM_IMAGE);
    framing.simd = converter->compute->simd;
    framing.fill = source->role == ROLE_MASK ? padding_value(converter, source, picture->dtype) : 0;

    /* Turning a decoded image makes a copy of it. */
    if (value->orientation > 1 && !memory_hold_add(converter->table->hold, picture_size(picture)))
        return false;
    return (!own.channels_first || picture->channels == 1 ||
            transpose_picture(converter, picture, false)) &&
           (value->orientation <= 1 ||
            picture_turn_upright(picture, value->orientation, spare_buffer(converter, picture))) &&
           (!framing.height || picture_resize(picture, &framing, &converter->scratch,
                                              spare_buffer(converter, picture)));
}

/* Also gives a picture the output's channels and layout. Returns false without memory. */
static bool reshape(struct converter *converter, const struct output_column *output,
                    struct value *value)
{
    const struct output_field *output_field = output->field;
    const struct geometry wanted = output_field->geometry.is_picture
                                       ? output_field->geometry
                                       : shape_geometry(&output_field->shape);
    struct picture picture;
    if (!value_geometry(output->source, value).is_picture)
        return true;
    if (!turn_and_resize(converter, output->source, value, &picture) ||
        (picture.channels == 1 && wanted.channels == 3 &&
         !picture_grey_to_rgb(&picture, spare_buffer(converter, &picture))) ||
        (wanted.channels_first && picture.channels > 1 &&
         !transpose_picture(converter, &picture, true)))
        return false;
    const bool fits = picture.height == wanted.height && picture.width == wanted.width &&
                      picture.channels == wanted.channels;
    value->numbers = (struct numbers){picture.dtype, picture.bytes,
                                      picture.height * picture.width * picture.channels};
    value->shape = fits ? output_field->shape
                        : (struct shape){3, {picture.height, picture.width, picture.channels}};
    return true;
}

/* Casts to the output dtype. `numbers` holds `width` values for each record from `index` on. A
 * record with a value that does not fit gets `overflow`. */
static void cast(struct converter *converter, const struct output_column *output, size_t index,
                 struct numbers numbers, size_t width, uint8_t *out)
{
    const struct output_field *output_field = output->field;
    const double most = numbers.dtype == DTYPE_U16 ? UINT16_MAX : UINT8_MAX;
    const double divisor = output_field->is_normalized ? most : 1;
    for (size_t done = 0; done < numbers.count;) {
        const struct numbers rest = {
            numbers.dtype, numbers.bytes + done * dtype_size(numbers.dtype), numbers.count - done};
        const size_t at = numeric_cast(converter->compute, rest, divisor, output_field->dtype,
                                       out + done * dtype_size(output_field->dtype));
        if (at == rest.count)
            return;
        const size_t record = index + (done + at) / width;
        const double number = numeric_value(rest, at);
        const fault_set earlier_causes =
            ARRAY_UNDECODABLE | (isfinite(number) ? 0 : FAULT_BIT(FAULT_BLANK_CELL));
        if (!(converter->table->faults[record] & earlier_causes))
            table_fault(converter->table, record, FAULT_OVERFLOW,
                        "\"%s\" holds %.9g at element %zu, which does not fit %s",
                        output->source->name, number, (done + at) % width,
                        dtype_name(output_field->dtype));
        done = (record - index + 1) * width;
    }
}

static void convert_dense(struct converter *converter, struct output_column *output,
                          const struct column *column)
{
    struct table *table = converter->table;
    const struct field *source = output->source;
    const bool is_reshaped =
        output->field->geometry.is_picture && output->field->field.form == FORM_DENSE;
    output->values = column->values;
    if (!is_reshaped && output->field->dtype == source->dtype)
        return;
    const size_t width = shape_elements(&output->field->shape);
    const size_t size = output_field_size(output->field);
    uint8_t *out = arena_zeros(&table->arena, table->count * size);
    output->values = out;
    if (out && !is_reshaped)
        cast(converter, output, 0,
             (struct numbers){source->dtype, column->values, table->count * width}, width, out);
    for (size_t i = 0; is_reshaped && i < table->count && !table->arena.failed; i++) {
        struct value value = dense_value(source, column, i);
        table->arena.failed |= !reshape(converter, output, &value);
        if (!table->arena.failed)
            cast(converter, output, i, value.numbers, width, out + i * size);
    }
}

void convert_columns(struct converter *converter, const int64_t *labels)
{
    struct table *table = converter->table;
    for (size_t i = 0; i < field_count(&table->schema) && !table->arena.failed; i++) {
        struct output_column *output = &converter->columns[i];
        if (!output->field)
            continue;
        if (output->source->role == ROLE_LABEL)
            output->values = (const uint8_t *)labels;
        else if (output->source->form == FORM_DENSE &&
                 !field_is_mapped(output->source, table->dataset))
            convert_dense(converter, output, table_column(table, i));
        else
            output->cells = arena_zeros(&table->arena, table->count * sizeof *output->cells);
    }
}

/* Where records differ in dtype and --dtype names none, whole numbers must not be rounded to fit
 * the floats of other records. */
static void refuse_rounding(struct converter *converter, const struct output_column *output,
                            size_t index, struct numbers source, struct numbers converted)
{
    struct table *table = converter->table;
    if (!output->field->is_widened || table->dataset->options->has_dtype ||
        dtype_is_float(source.dtype) || !dtype_is_float(converted.dtype) || source.count == 0)
        return;
    const size_t size = source.count * dtype_size(source.dtype);
    uint8_t *restored = buffer_reuse(&converter->scratch, size);
    table->arena.failed |= !restored;
    if (restored &&
        (numeric_cast(converter->compute, converted, 1, source.dtype, restored) < source.count ||
         memcmp(restored, source.bytes, size) != 0))
        table_fault(table, index, FAULT_OVERFLOW,
                    "\"%s\" holds %s values that would be rounded in the %s of other records",
                    output->source->name, dtype_name(source.dtype), dtype_name(converted.dtype));
}

bool convert_cell(struct converter *converter, size_t field_index, size_t index,
                  struct value *value)
{
    struct table *table = converter->table;
    const struct output_column *output = &converter->columns[field_index];
    const struct output_field *field = output->field;
    if (!field)
        return !converter->shard_schema ||
               !field_at(&table->schema, field_index)->describes_objects;
    if (table->faults[index] & ARRAY_UNWRITABLE || !value->numbers.bytes)
        return false;
    if (field->geometry.is_picture || output->source->form == FORM_IMAGE)
        table->arena.failed |= !reshape(converter, output, value);
    if (!field->is_ragged && !shape_equal(&value->shape, &field->shape)) {
        table_fault(table, index, FAULT_SHAPE, "\"%s\" has the shape %s, and the shards hold %s",
                    output->source->name, shape_text(&value->shape).text,
                    shape_text(&field->shape).text);
        return false;
    }
    const size_t size = value->numbers.count * dtype_size(field->dtype);
    uint8_t *out = arena_zeros(&table->arena, size);
    if (!out)
        return false;
    const struct numbers converted = {field->dtype, out, value->numbers.count};
    cast(converter, output, index, value->numbers, value->numbers.count, out);
    refuse_rounding(converter, output, index, value->numbers, converted);
    output->cells[index] = (struct cell){.bytes = out, .size = size};
    value->numbers = converted;
    value->orientation = 0;
    return true;
}

void require_output_cells(const struct converter *converter, size_t index)
{
    struct table *table = converter->table;
    for (size_t i = 0; converter->shard_schema && i < field_count(&table->schema); i++) {
        const struct output_column *output = &converter->columns[i];
        if (output->cells && !output->cells[index].bytes && !output->field->is_ragged &&
            !(table->faults[index] & ARRAY_UNWRITABLE))
            table_fault(table, index, FAULT_MISSING_PART,
                        "\"%s\" is missing, and the shards need it", output->source->name);
    }
}
