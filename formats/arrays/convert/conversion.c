/* Turns a table's values into the recipe's products. */
#include <math.h>

#include "formats/arrays/table_check.h"

void assign_products(struct inspection *inspection)
{
    const struct table *table = inspection->table;
    const struct recipe *recipe = table->dataset->recipe;
    const size_t count = field_count(&table->schema);
    size_t needed[2] = {0}; /* Of the rest, and of the answers. */
    size_t present[2] = {0};
    bool fits = table->schema.domain == recipe->domain;
    for (size_t i = 0; i < product_count(recipe); i++)
        needed[field_is_answer(&product_at(recipe, i)->field)] += !product_at(recipe, i)->is_ragged;
    for (size_t i = 0; fits && i < count; i++) {
        struct chore *chore = &inspection->chores[i];
        if (chore->field->role == ROLE_SPLIT)
            continue;
        chore->product = recipe_find(recipe, chore->field->title, i);
        fits = chore->product && recipe_suits(table->dataset, chore->product, chore->field);
        present[field_is_answer(chore->field)] += fits && !chore->product->is_ragged;
    }
    if (fits && present[0] == needed[0] && (present[1] == needed[1] || present[1] == 0))
        inspection->shard_schema = present[1] == needed[1] ? &recipe->whole : &recipe->unanswered;
    for (size_t i = 0; !inspection->shard_schema && i < count; i++)
        inspection->chores[i].product = NULL;
}

/* Each step reads one of the two buffers and writes the other. */
static struct buffer *free_buffer(struct inspection *inspection, const struct picture *picture)
{
    return &inspection->pictures[picture->bytes == inspection->pictures[0].data];
}

static bool transpose_picture(struct inspection *inspection, struct picture *picture,
                              bool to_planes)
{
    const size_t pixels = picture->height * picture->width;
    uint8_t *out = buffer_reuse(free_buffer(inspection, picture), picture_size(picture));
    if (out)
        transpose(picture->bytes, to_planes ? pixels : picture->channels,
                  to_planes ? picture->channels : pixels, dtype_size(picture->dtype), out);
    picture->bytes = out;
    return out != NULL;
}

/* A mask's margins are ignored, if its dtype can say so. */
static double margin_of(const struct inspection *inspection, const struct field *mask,
                        enum dtype dtype)
{
    for (size_t i = 0; i < mask->ignored.count; i++) {
        uint8_t room[sizeof(double)];
        const struct numbers ignored = {DTYPE_I64, (const uint8_t *)&mask->ignored.values[i], 1};
        if (numeric_cast(inspection->compute, ignored, 1, dtype, room) == 1)
            return (double)mask->ignored.values[i];
    }
    return 0;
}

/* Returns false without memory. */
static bool reshape(struct inspection *inspection, const struct chore *chore, struct value *value)
{
    const struct product *product = chore->product;
    const struct geometry wanted =
        product->geometry.is_picture ? product->geometry : shape_geometry(&product->shape);
    const uint64_t *dims = value->shape.dims;
    const struct geometry own = chore->field->form == FORM_IMAGE
                                    ? (struct geometry){true, false, dims[0], dims[1], dims[2]}
                                    : shape_geometry(&value->shape);
    if (!own.is_picture)
        return true;
    struct picture picture = {own.height, own.width, own.channels, value->numbers.dtype,
                              value->numbers.bytes};
    struct framing framing = inspection->table->dataset->options->resize;
    framing.nearest = chore->field->role == ROLE_MASK ||
                      (chore->field->role != ROLE_DATA && chore->field->form != FORM_IMAGE);
    framing.fill =
        chore->field->role == ROLE_MASK ? margin_of(inspection, chore->field, picture.dtype) : 0;

    if ((own.channels_first && picture.channels > 1 &&
         !transpose_picture(inspection, &picture, false)) ||
        (value->orientation > 1 &&
         !picture_turn_upright(&picture, value->orientation, free_buffer(inspection, &picture))) ||
        (framing.height && !picture_resize(&picture, &framing, &inspection->scratch,
                                           free_buffer(inspection, &picture))) ||
        (picture.channels == 1 && wanted.channels == 3 &&
         !picture_grey_to_rgb(&picture, free_buffer(inspection, &picture))) ||
        (wanted.channels_first && picture.channels > 1 &&
         !transpose_picture(inspection, &picture, true)))
        return false;
    const bool fits = picture.height == wanted.height && picture.width == wanted.width &&
                      picture.channels == wanted.channels;
    value->numbers = (struct numbers){picture.dtype, picture.bytes,
                                      picture.height * picture.width * picture.channels};
    value->shape = fits ? product->shape
                        : (struct shape){3, {picture.height, picture.width, picture.channels}};
    return true;
}

static double divisor_of(const struct product *product, enum dtype dtype)
{
    return !product->is_normalized ? 1 : dtype == DTYPE_U16 ? UINT16_MAX : UINT8_MAX;
}

/* Casts the numbers of records from `index` on, which have `width` each. */
static void cast(struct inspection *inspection, const struct chore *chore, size_t index,
                 struct numbers numbers, size_t width, uint8_t *out)
{
    const struct product *product = chore->product;
    for (size_t done = 0; done < numbers.count;) {
        const struct numbers rest = {
            numbers.dtype, numbers.bytes + done * dtype_size(numbers.dtype), numbers.count - done};
        const size_t at =
            numeric_cast(inspection->compute, rest, divisor_of(product, numbers.dtype),
                         product->dtype, out + done * dtype_size(product->dtype));
        if (at == rest.count)
            return;
        const size_t record = index + (done + at) / width;
        const double number = numeric_value(rest, at);
        const fault_set excuses =
            MEANINGLESS | (isfinite(number) ? 0 : FAULT_BIT(FAULT_BLANK_CELL));
        if (!(inspection->table->faults[record] & excuses))
            table_fault(inspection->table, record, FAULT_OVERFLOW,
                        "\"%s\" holds %.9g at element %zu, which does not fit %s",
                        chore->field->name, number, (done + at) % width,
                        dtype_name(product->dtype));
        done = (record - index + 1) * width;
    }
}

void convert_column(struct inspection *inspection, struct chore *chore)
{
    struct table *table = inspection->table;
    const struct product *product = chore->product;
    const struct field *field = chore->field;
    if (field->role == ROLE_LABEL) {
        chore->made_values = (const uint8_t *)inspection->labels;
        return;
    }
    if (field->form != FORM_DENSE) {
        chore->made_cells = arena_zeros(&table->arena, table->count * sizeof *chore->made_cells);
        return;
    }
    const bool is_reshaped = product->geometry.is_picture && field->form == product->field.form;
    chore->made_values = chore->column->values;
    if (!is_reshaped && product->dtype == field->dtype)
        return;
    const size_t width = shape_elements(&product->shape);
    uint8_t *out = arena_zeros(&table->arena, table->count * product_size(product));
    chore->made_values = out;
    if (out && !is_reshaped)
        cast(inspection, chore, 0,
             (struct numbers){field->dtype, chore->column->values, table->count * width}, width,
             out);
    for (size_t i = 0; is_reshaped && i < table->count && !table->arena.failed; i++) {
        struct value value = dense_value(chore, i);
        table->arena.failed |= !reshape(inspection, chore, &value);
        if (!table->arena.failed)
            cast(inspection, chore, i, value.numbers, width, out + i * product_size(product));
    }
}

/* Where records differ in dtype and --dtype names none, whole numbers must not be rounded to fit
 * the floats of other records. */
static void refuse_rounding(struct inspection *inspection, const struct chore *chore, size_t index,
                            struct numbers source, struct numbers made)
{
    struct table *table = inspection->table;
    if (!chore->product->is_widened || table->dataset->options->has_dtype ||
        dtype_is_float(source.dtype) || !dtype_is_float(made.dtype) || source.count == 0)
        return;
    const size_t size = source.count * dtype_size(source.dtype);
    uint8_t *restored = buffer_reuse(&inspection->scratch, size);
    table->arena.failed |= !restored;
    if (restored &&
        (numeric_cast(inspection->compute, made, 1, source.dtype, restored) < source.count ||
         memcmp(restored, source.bytes, size) != 0))
        table_fault(table, index, FAULT_OVERFLOW,
                    "\"%s\" holds %s values that would be rounded in the %s of other records",
                    chore->field->name, dtype_name(source.dtype), dtype_name(made.dtype));
}

struct value convert_cell(struct inspection *inspection, struct chore *chore, size_t index,
                          const struct value *value)
{
    struct table *table = inspection->table;
    const struct product *product = chore->product;
    struct value made = *value;
    if (table->faults[index] & ARRAY_UNWRITABLE || !value->numbers.bytes)
        return (struct value){0};
    if (product->geometry.is_picture || chore->field->form == FORM_IMAGE)
        table->arena.failed |= !reshape(inspection, chore, &made);
    if (!product->is_ragged && !shape_equal(&made.shape, &product->shape)) {
        table_fault(table, index, FAULT_SHAPE, "\"%s\" has the shape %s, and the shards hold %s",
                    chore->field->name, shape_text(&made.shape).text,
                    shape_text(&product->shape).text);
        return (struct value){0};
    }
    const size_t size = made.numbers.count * dtype_size(product->dtype);
    uint8_t *out = arena_zeros(&table->arena, size);
    const struct numbers result = {product->dtype, out, made.numbers.count};
    if (out) {
        cast(inspection, chore, index, made.numbers, made.numbers.count, out);
        refuse_rounding(inspection, chore, index, made.numbers, result);
    }
    chore->made_cells[index] = (struct cell){.bytes = out, .size = size};
    return (struct value){result, made.shape, 0};
}
