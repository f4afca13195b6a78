/* Inspects the values that are taken record by record: images, masks, lists and text. */
#include "base/files.h"
#include "formats/arrays/table_check.h"

static bool swaps_sides(int orientation)
{
    return orientation >= 5;
}

bool cell_value(const struct field *field, const struct cell *cell, struct value *value)
{
    if (!cell || !cell->bytes)
        return false;
    const size_t count = cell->size / dtype_size(field->dtype);
    *value = (struct value){{field->dtype, cell->bytes, count}, {1, {count}}, 0};
    if (cell->shape && shape_elements(cell->shape) == count)
        value->shape = *cell->shape;
    else if (field->has_shape && shape_elements(&field->shape) == count)
        value->shape = field->shape;
    return true;
}

static enum image_need need_of(const struct table_check *table_check,
                               const struct field_state *field_state)
{
    const struct dataset *dataset = table_check->table->dataset;
    if (in_prescan(dataset))
        return NEED_HEADER;
    if (field_state->field->role == ROLE_MASK)
        return NEED_INDICES;
    const bool needs_pixels = dataset->purpose == PURPOSE_SHARDS || dataset->options->stats ||
                              needs_hashes(dataset) || field_state->expected->has_range ||
                              field_state->expected->has_sum;
    return needs_pixels ? NEED_PIXELS : NEED_VERDICT;
}

/* Returns whether the image has a size. */
static bool decode(struct table_check *table_check, const struct field_state *field_state,
                   size_t index, struct value *value)
{
    struct table *table = table_check->table;
    const struct cell *cell = &field_state->column->cells[index];
    const bool is_mask = field_state->field->role == ROLE_MASK;
    struct image image;
    if (!image_decode(&table_check->decoder, cell->bytes, cell->size, cell->name,
                      need_of(table_check, field_state), &image)) {
        table->arena.failed = true;
        return false;
    }
    /* A finding names the record's main file by itself. */
    const bool is_main = field_state->field->role == ROLE_DATA && table->members;
    /* Pillow never sees an image whose pixels go into shards. */
    const bool is_replaced = table->dataset->purpose == PURPOSE_SHARDS && image.is_sized;
    for (size_t i = 0; i < image.flaw_count; i++) {
        const enum rule rule = image.flaws[i].rule;
        table_complain(table, index,
                       is_replaced && rule == RULE_IMAGE_UNLOADABLE ? RULE_IMAGE_FLAW : rule,
                       "%s%s%s",
                       is_main      ? ""
                       : cell->name ? cell->name
                                    : field_state->field->name,
                       is_main ? "" : ": ", image.flaws[i].message);
    }
    if (!image.is_sized || table->faults[index] & MEANINGLESS)
        return false;
    const struct picture *picture = &image.picture;
    if (image.is_constant && field_state->field->role == ROLE_DATA &&
        picture->height * picture->width > 1)
        table_fault(table, index, FAULT_CONSTANT, "all %zux%zu pixels are equal", picture->height,
                    picture->width);
    const size_t channels = is_mask ? 1 : picture->channels;
    *value = (struct value){
        {picture->dtype, picture->bytes, picture->height * picture->width * channels},
        {channels > 1 ? 3 : 2, {picture->height, picture->width, channels}},
        image.orientation};
    return true;
}

/* A mask may have been drawn on the image as it is stored, or as viewers show it. */
static void align_mask(struct table_check *table_check, size_t index, struct value *mask)
{
    const struct geometry *image = &table_check->image;
    const struct geometry own = shape_geometry(&mask->shape);
    if (!image->height || !own.is_picture)
        return;
    if (own.height == image->height && own.width == image->width)
        mask->orientation = table_check->image_orientation;
    else if (!(swaps_sides(table_check->image_orientation) && own.height == image->width &&
               own.width == image->height))
        table_fault(table_check->table, index, FAULT_SHAPE,
                    "the mask has the shape %zux%zu, and its image %zux%zu", own.height, own.width,
                    image->height, image->width);
    else
        mask->orientation = 0;
}

static bool read_value(struct table_check *table_check, const struct field_state *field_state,
                       size_t index, struct value *value)
{
    const struct field *field = field_state->field;
    if (field_state->column->values) {
        *value = dense_value(field_state, index);
        return true;
    }
    const struct cell *cell =
        field_state->column->cells ? &field_state->column->cells[index] : NULL;
    if (!cell_value(field, cell, value))
        return false;
    if (field->form == FORM_IMAGE)
        return decode(table_check, field_state, index, value);
    if (field->form == FORM_LIST && field->has_shape && !shape_equal(&value->shape, &field->shape))
        table_fault(table_check->table, index, FAULT_SHAPE,
                    "\"%s\" has the shape %s, and in other records %s", field->name,
                    shape_text(&value->shape).text, shape_text(&field->shape).text);
    return true;
}

static struct shape upright_shape(const struct value *value)
{
    struct shape shape = value->shape;
    if (swaps_sides(value->orientation)) {
        shape.dims[0] = value->shape.dims[1];
        shape.dims[1] = value->shape.dims[0];
    }
    return shape;
}

static void note_observed(struct table_check *table_check, struct field_state *field_state,
                          size_t index, const struct value *value)
{
    const struct field *field = field_state->field;
    const struct channels channels = channels_of(field, &value->shape);
    const char *const *members = table_check->table->members;
    field_state->is_observed = true;
    field_state->channels = channels.count;
    field_state->has_values = value->numbers.bytes && field->form != FORM_TEXT &&
                              !in_prescan(table_check->table->dataset);
    field_state->observed_value =
        (struct observed_value){value->numbers.dtype, upright_shape(value), ""};
    if (field->form == FORM_IMAGE && !field_state->output_field) {
        /* Grey and RGB images can share a tensor. Any other count of bands is part of the shape. */
        const size_t bands = value->shape.dims[2];
        const bool is_usual = bands == 1 || bands == 3;
        field_state->observed_value.shape.rank = is_usual ? 2 : 3;
        field_state->channels =
            is_usual || (field_state->has_values && bands <= MAX_CHANNELS) ? bands : 1;
    }
    if (members && members[index] && in_prescan(table_check->table->dataset))
        copy_name(field_state->observed_value.file, members[index]);
    if (field_state->has_values) {
        const struct channels stored = {
            field_state->channels,
            field->form == FORM_IMAGE && !field_state->output_field ? 1 : channels.plane};
        field_state->summary = numeric_summarize(table_check->compute, value->numbers, stored);
    }
}

void check_cell(struct table_check *table_check, struct field_state *field_state, size_t index)
{
    const struct field *field = field_state->field;
    struct value value;
    if (table_check->table->faults[index] & MEANINGLESS ||
        !read_value(table_check, field_state, index, &value))
        return;
    if (field->role == ROLE_DATA && field->form != FORM_TEXT) {
        table_check->image = field->form == FORM_IMAGE
                                 ? (struct geometry){true, false, value.shape.dims[0],
                                                     value.shape.dims[1], value.shape.dims[2]}
                                 : shape_geometry(&value.shape);
        table_check->image.height *= table_check->image.is_picture;
        table_check->image_orientation = value.orientation;
    }
    if (field->role == ROLE_MASK)
        align_mask(table_check, index, &value);
    if (field->role == ROLE_MASK && value.numbers.bytes)
        check_mask(table_check, field_state, index, &value);
    if (field->form == FORM_DENSE)
        return;
    if (table_check->hashes)
        identify_value(table_check, field_state, index, &value);

    if (field->form != FORM_TEXT) {
        const struct shape upright = upright_shape(&value);
        check_shape(table_check, field_state, index, &upright);
    }
    if (field->form != FORM_TEXT && value.numbers.bytes)
        check_value(table_check, field_state, index, &value);
    if (field_state->output_field) {
        value = convert_cell(table_check, field_state, index, &value);
        if (!value.numbers.bytes)
            return;
    }
    note_observed(table_check, field_state, index, &value);
}
