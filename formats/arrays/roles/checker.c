/* Takes a table through the rules. Dense columns are checked whole. Images, masks, lists and text
 * are decoded and checked one record at a time. */
#include "formats/arrays/known_schema.h"
#include "formats/arrays/roles/checks.h"

void checker_begin(struct checker *checker, struct table *table, struct compute *compute,
                   bool keeps_pixels)
{
    checker->table = table;
    checker->compute = compute;
    checker->keeps_pixels = keeps_pixels;
    checker->decoder.hold = table->hold;
    checker->labels = NULL;
    checker->play_stats = (struct play_stats){0};
    checker->fields =
        arena_zeros(&table->arena, field_count(&table->schema) * sizeof *checker->fields);
    for (size_t i = 0; checker->fields && i < field_count(&table->schema); i++) {
        struct checked_field *checked = &checker->fields[i];
        checked->field = field_at(&table->schema, i);
        checked->column = table_column(table, i);
        checked->expected = field_expectation(checked->field, table->dataset->options);
    }
}

void check_columns(struct checker *checker)
{
    struct table *table = checker->table;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        struct checked_field *checked = &checker->fields[i];
        if (checked->column->values)
            check_column(checker, checked);
        if (checked->field->role == ROLE_LABEL)
            check_labels(checker, checked);
    }
    if (usable_known_schema(table) && !table->arena.failed)
        usable_known_schema(table)->check_whole(table);
    if (!table->arena.failed && !table->is_extra_array)
        check_play(checker);
}

void checker_begin_record(struct checker *checker)
{
    checker->image.height = 0;
    checker->image_orientation = 0;
    checker->mask_channels = checker->listed_labels.size = checker->listed_names.size = 0;
    histogram_free(&checker->mask_values);
}

void checker_free(struct checker *checker)
{
    image_decoder_free(&checker->decoder);
    for (size_t i = 0; i < PLAY_ROLES; i++)
        buffer_free(&checker->play_numbers[i]);
    buffer_free(&checker->mask_bins);
    buffer_free(&checker->mapped_mask);
    buffer_free(&checker->listed_labels);
    buffer_free(&checker->listed_names);
    histogram_free(&checker->mask_values);
}

static enum image_need image_need_of(const struct checker *checker,
                                     const struct checked_field *checked)
{
    if (in_prescan(checker->table->dataset))
        return NEED_HEADER;
    if (checked->field->role == ROLE_MASK)
        return mask_need(checker->table->dataset);
    const bool needs_pixels =
        checker->keeps_pixels || checked->expected->has_range || checked->expected->has_sum;
    return needs_pixels ? NEED_PIXELS : NEED_VERDICT;
}

/* Reports the flaws of an image file. Returns false if its size is not known, and otherwise sets
 * `value` to its pixels. */
static bool decode_cell(struct checker *checker, const struct checked_field *checked, size_t index,
                        struct value *value)
{
    struct table *table = checker->table;
    const struct cell *cell = &checked->column->cells[index];
    const bool is_mask = checked->field->role == ROLE_MASK;
    struct image image;
    if (cell->header) {
        image = *cell->header;
    } else if (!image_decode(&checker->decoder, cell->bytes, cell->size, cell->name,
                             image_need_of(checker, checked), &image)) {
        table->arena.failed = true;
        return false;
    }
    /* Each finding already names the file that holds its record's data. */
    const bool is_named_already = checked->field->role == ROLE_DATA && table->members;
    /* If the pixels go into shards, it does not matter whether Pillow can load the file. */
    const bool is_never_loaded =
        table->dataset->purpose == PURPOSE_SHARDS && image.is_sized &&
        (!table->dataset->exports || table->dataset->options->resize.height);
    for (size_t i = 0; i < image.finding_count; i++) {
        const enum rule rule = image.findings[i].rule;
        table_rule_fault(table, index,
                         is_never_loaded && rule == RULE_IMAGE_UNLOADABLE ? RULE_IMAGE_FLAW : rule,
                         "%s%s%s",
                         is_named_already ? ""
                         : cell->name     ? cell->name
                                          : checked->field->name,
                         is_named_already ? "" : ": ", image.findings[i].message);
    }
    if (!image.is_sized || table->faults[index] & ARRAY_UNDECODABLE)
        return false;
    const struct picture *picture = &image.picture;
    if (image.is_constant && checked->field->role == ROLE_DATA &&
        picture->height * picture->width > 1)
        table_fault(table, index, FAULT_CONSTANT, "all %zux%zu pixels are equal", picture->height,
                    picture->width);
    else if (checked->field->role == ROLE_DATA)
        check_blank(table, index, &image);
    if (is_mask)
        checker->mask_channels = image.is_rgb ? 3 : 1;
    const size_t channels = is_mask && !picture->bytes ? 1 : picture->channels;
    *value = (struct value){
        .numbers = {picture->dtype, picture->bytes, picture->height * picture->width * channels},
        .shape = {channels > 1 ? 3 : 2, {picture->height, picture->width, channels}},
        .orientation = image.orientation};
    return true;
}

/* Gives a mask the orientation that makes it match its image. It may have been drawn on the image
 * as it is stored, or as viewers show it. */
static void align_mask(struct checker *checker, size_t index, struct value *mask)
{
    const struct geometry *image = &checker->image;
    const struct geometry own = shape_geometry(&mask->shape);
    if (!image->height || !own.is_picture)
        return;
    if (own.height == image->height && own.width == image->width)
        mask->orientation = checker->image_orientation;
    else if (!(orientation_swaps_sides(checker->image_orientation) && own.height == image->width &&
               own.width == image->height))
        table_fault(checker->table, index, FAULT_SHAPE,
                    "the mask has the shape %zux%zu, and its image %zux%zu", own.height, own.width,
                    image->height, image->width);
    else
        mask->orientation = 0;
}

bool check_cell(struct checker *checker, size_t field_index, size_t index, struct value *value)
{
    struct table *table = checker->table;
    const struct checked_field *checked = &checker->fields[field_index];
    const struct field *field = checked->field;
    if (table->faults[index] & ARRAY_UNDECODABLE ||
        !stored_value(field, checked->column, index, value) ||
        (field->form == FORM_IMAGE && !decode_cell(checker, checked, index, value)))
        return false;
    if (field->form == FORM_LIST && field->has_shape && !shape_equal(&value->shape, &field->shape))
        table_fault(table, index, FAULT_SHAPE, "\"%s\" has the shape %s, and in other records %s",
                    field->name, shape_text(&value->shape).text, shape_text(&field->shape).text);
    if (field->role == ROLE_DATA && field->form != FORM_TEXT) {
        checker->image = value_geometry(field, value);
        checker->image.height *= checker->image.is_picture;
        checker->image_orientation = value->orientation;
    }
    if (field->role == ROLE_MASK)
        align_mask(checker, index, value);
    if (field->role == ROLE_MASK && value->numbers.bytes)
        check_mask(checker, checked, index, value);
    if (field->role == ROLE_LABELS) {
        check_label_list(checker, checked, index, value);
        return true;
    }
    /* check_columns() has applied the other rules to dense fields, and none applies to text. */
    if (field->form == FORM_DENSE || field->form == FORM_TEXT)
        return field->form == FORM_TEXT || field_is_mapped(field, table->dataset);

    const struct shape upright = upright_shape(value);
    check_shape(checker, checked, index, &upright);
    if (value->numbers.bytes)
        check_value(checker, checked, index, value);
    return true;
}
