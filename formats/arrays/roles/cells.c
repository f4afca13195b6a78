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

static enum image_need need_of(const struct inspection *inspection, const struct chore *chore)
{
    const struct dataset *dataset = inspection->table->dataset;
    if (in_prescan(dataset))
        return NEED_HEADER;
    if (chore->field->role == ROLE_MASK)
        return NEED_INDICES;
    const bool needs_pixels = dataset->purpose == PURPOSE_SHARDS || dataset->options->stats ||
                              needs_hashes(dataset) || chore->expected->has_range ||
                              chore->expected->has_sum;
    return needs_pixels ? NEED_PIXELS : NEED_VERDICT;
}

/* Returns whether the image has a size. */
static bool decode(struct inspection *inspection, const struct chore *chore, size_t index,
                   struct value *value)
{
    struct table *table = inspection->table;
    const struct cell *cell = &chore->column->cells[index];
    const bool is_mask = chore->field->role == ROLE_MASK;
    struct image image;
    if (!image_decode(&inspection->decoder, cell->bytes, cell->size, cell->name,
                      need_of(inspection, chore), &image)) {
        table->arena.failed = true;
        return false;
    }
    /* A finding names the record's main file by itself. */
    const bool is_main = chore->field->role == ROLE_DATA && table->members;
    /* Pillow never sees an image whose pixels go into shards. */
    const bool is_replaced = table->dataset->purpose == PURPOSE_SHARDS && image.is_sized;
    for (size_t i = 0; i < image.flaw_count; i++) {
        const enum rule rule = image.flaws[i].rule;
        table_complain(table, index,
                       is_replaced && rule == RULE_IMAGE_UNLOADABLE ? RULE_IMAGE_FLAW : rule,
                       "%s%s%s",
                       is_main      ? ""
                       : cell->name ? cell->name
                                    : chore->field->name,
                       is_main ? "" : ": ", image.flaws[i].message);
    }
    if (!image.is_sized || table->faults[index] & MEANINGLESS)
        return false;
    const struct picture *picture = &image.picture;
    if (image.is_constant && chore->field->role == ROLE_DATA &&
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
static void align_mask(struct inspection *inspection, size_t index, struct value *mask)
{
    const struct geometry *image = &inspection->image;
    const struct geometry own = shape_geometry(&mask->shape);
    if (!image->height || !own.is_picture)
        return;
    if (own.height == image->height && own.width == image->width)
        mask->orientation = inspection->image_orientation;
    else if (!(swaps_sides(inspection->image_orientation) && own.height == image->width &&
               own.width == image->height))
        table_fault(inspection->table, index, FAULT_SHAPE,
                    "the mask has the shape %zux%zu, and its image %zux%zu", own.height, own.width,
                    image->height, image->width);
    else
        mask->orientation = 0;
}

static bool read_value(struct inspection *inspection, const struct chore *chore, size_t index,
                       struct value *value)
{
    const struct field *field = chore->field;
    if (chore->column->values) {
        *value = dense_value(chore, index);
        return true;
    }
    const struct cell *cell = chore->column->cells ? &chore->column->cells[index] : NULL;
    if (!cell_value(field, cell, value))
        return false;
    if (field->form == FORM_IMAGE)
        return decode(inspection, chore, index, value);
    if (field->form == FORM_LIST && field->has_shape && !shape_equal(&value->shape, &field->shape))
        table_fault(inspection->table, index, FAULT_SHAPE,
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

static void sight(struct inspection *inspection, struct chore *chore, size_t index,
                  const struct value *value)
{
    const struct field *field = chore->field;
    const struct channels channels = channels_of(field, &value->shape);
    const char *const *members = inspection->table->members;
    chore->is_sighted = true;
    chore->channels = channels.count;
    chore->has_values =
        value->numbers.bytes && field->form != FORM_TEXT && !in_prescan(inspection->table->dataset);
    chore->sighting = (struct sighting){value->numbers.dtype, upright_shape(value), ""};
    if (field->form == FORM_IMAGE && !chore->product) {
        /* Grey and RGB images can share a tensor. Any other count of bands is part of the shape. */
        const size_t bands = value->shape.dims[2];
        const bool is_usual = bands == 1 || bands == 3;
        chore->sighting.shape.rank = is_usual ? 2 : 3;
        chore->channels = is_usual || (chore->has_values && bands <= MOST_CHANNELS) ? bands : 1;
    }
    if (members && members[index] && in_prescan(inspection->table->dataset))
        copy_name(chore->sighting.file, members[index]);
    if (chore->has_values) {
        const struct channels stored = {
            chore->channels, field->form == FORM_IMAGE && !chore->product ? 1 : channels.plane};
        chore->summary = numeric_summarize(inspection->compute, value->numbers, stored);
    }
}

void inspect_cell(struct inspection *inspection, struct chore *chore, size_t index)
{
    const struct field *field = chore->field;
    struct value value;
    if (inspection->table->faults[index] & MEANINGLESS ||
        !read_value(inspection, chore, index, &value))
        return;
    if (field->role == ROLE_DATA && field->form != FORM_TEXT) {
        inspection->image = field->form == FORM_IMAGE
                                ? (struct geometry){true, false, value.shape.dims[0],
                                                    value.shape.dims[1], value.shape.dims[2]}
                                : shape_geometry(&value.shape);
        inspection->image.height *= inspection->image.is_picture;
        inspection->image_orientation = value.orientation;
    }
    if (field->role == ROLE_MASK)
        align_mask(inspection, index, &value);
    if (field->role == ROLE_MASK && value.numbers.bytes)
        judge_mask(inspection, chore, index, &value);
    if (field->form == FORM_DENSE)
        return;
    if (inspection->identities)
        identify_value(inspection, chore, index, &value);

    if (field->form != FORM_TEXT) {
        const struct shape upright = upright_shape(&value);
        judge_shape(inspection, chore, index, &upright);
    }
    if (field->form != FORM_TEXT && value.numbers.bytes)
        judge_value(inspection, chore, index, &value);
    if (chore->product) {
        value = convert_cell(inspection, chore, index, &value);
        if (!value.numbers.bytes)
            return;
    }
    sight(inspection, chore, index, &value);
}
