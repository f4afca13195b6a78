#include "formats/arrays/npy/reader.h"

#include "formats/arrays/schema/role_names.h"

enum {
    QMNIST_COLUMNS = 8,
    LARGE_PICTURE = 32 * 32,
};

static bool is_whole_numbers(const struct field *field)
{
    return field->form == FORM_DENSE && !dtype_is_float(field->dtype) &&
           shape_elements(&field->shape) == 1;
}

/* Removes the split from an option's value, so that x_train also selects x_test. */
static const char *without_split(const struct column_reader *reader, const struct schema *schema,
                                 const char *choice, char rest[NAME_SIZE])
{
    if (!choice || schema_find(schema, choice) != NO_FIELD)
        return choice;
    for (size_t i = 0; i < array_count(reader); i++) {
        if (strcmp(array_at(reader, i)->name, choice) == 0)
            return array_at(reader, i)->alias;
    }
    return split_in_name(choice, rest).text[0] && rest[0] ? rest : choice;
}

static uint64_t rows_of(const struct column_reader *reader, const struct array_group *group,
                        size_t field)
{
    return array_at(reader, column_source_at(group, field)->array)->rows;
}

static bool choose_label(const struct column_reader *reader, const struct array_group *group,
                         bool is_remainder, size_t *label, struct error *err)
{
    const struct schema *schema = &group->schema;
    const size_t count = field_count(schema);
    struct array_options options = *reader->dataset->options;
    char rest[NAME_SIZE];
    options.label = (char *)without_split(reader, schema, options.label, rest);
    if (!schema_choose_label(schema, &options, group->split.text, label, err) && !is_remainder)
        return false;
    if (options.label)
        return true;
    /* Prefer the longest candidate: beside x and y, "labels" may be a short list of names. */
    for (size_t i = 0; *label != NO_FIELD && i < count; i++) {
        if (label_hint(field_at(schema, i)->alias) &&
            rows_of(reader, group, i) > rows_of(reader, group, *label))
            *label = i;
    }
    for (size_t i = 0; i < count; i++) {
        if (array_at(reader, column_source_at(group, i)->array)->is_label &&
            (*label == NO_FIELD ||
             column_source_at(group, *label)->array != column_source_at(group, i)->array))
            *label = i;
    }
    /* Also accept the second array of savez(images, labels), or a lone list with --classes. */
    const bool is_unnamed_pair = count == 2 && strcmp(field_at(schema, 1)->name, "arr_1") == 0 &&
                                 field_at(schema, 0)->shape.rank > 0;
    const bool is_lone_list =
        count == 1 && !is_remainder && (options.classes || options.class_names);
    if (*label == NO_FIELD && (is_unnamed_pair || is_lone_list) &&
        is_whole_numbers(field_at(schema, count - 1)))
        *label = count - 1;
    return true;
}

static void assign_first_match(struct schema *schema, enum role role,
                               bool (*is_suggested)(const char *name))
{
    for (size_t i = 0; i < field_count(schema) && schema_find_role(schema, role) == NO_FIELD; i++) {
        struct field *field = field_at(schema, i);
        if (field->role == ROLE_PLAIN && field->form != FORM_TEXT && is_suggested(field->alias))
            field->role = role;
    }
}

/* Image files are the data or the masks, whatever they are called. */
static void assign_image_roles(struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        const enum role role =
            field->role == ROLE_LABEL || name_suggests_mask(field->alias) ? ROLE_MASK : ROLE_DATA;
        if (field->form == FORM_IMAGE && (field->role == ROLE_PLAIN || field->role == ROLE_LABEL))
            field->role = schema_find_role(schema, role) == NO_FIELD ? role : ROLE_PLAIN;
        if (field->form == FORM_LIST && field->role == ROLE_LABEL)
            field->role = ROLE_TARGET;
    }
}

/* If exactly one dense field has no role, makes it the data. */
static void assign_remaining_data(const struct column_reader *reader, struct schema *schema)
{
    struct field *remaining = NULL;
    size_t count = 0;
    for (size_t i = 0; i < field_count(schema); i++) {
        if (field_at(schema, i)->role == ROLE_PLAIN && field_at(schema, i)->form == FORM_DENSE) {
            remaining = field_at(schema, i);
            count++;
        }
    }
    const bool is_wanted =
        !reader->has_names || field_count(schema) > 1 || reader->dataset->options->has_shape;
    if (count == 1 && is_wanted && schema_find_role(schema, ROLE_DATA) == NO_FIELD)
        remaining->role = ROLE_DATA;
}

/* Gives the field that --data names its role, in place of any role that was guessed for it. */
static bool choose_data(const struct column_reader *reader, struct schema *schema,
                        bool is_remainder, struct error *err)
{
    const struct array_options *options = reader->dataset->options;
    char rest[NAME_SIZE];
    const char *choice = without_split(reader, schema, options->data, rest);
    size_t index;
    if (!schema_choose(schema, "data", choice, &index, err))
        return is_remainder;
    struct field *field = field_at(schema, index);
    /* An index counts the arrays of a split, and not those beside the splits. */
    if (is_remainder && !field_has_name(field, choice))
        return true;
    if (field->form == FORM_TEXT)
        return fail(err, "--data %.200s: \"%s\" does not hold numbers", choice, field->name);
    if (field->role == ROLE_ID || (field->role == ROLE_LABEL && options->label))
        return fail(err, "--data and --%s both name \"%s\"", role_name(field->role), field->name);
    field->role = ROLE_DATA;
    return true;
}

bool assign_roles_by_name(const struct column_reader *reader, struct array_group *group,
                          bool is_remainder, struct error *err)
{
    struct schema *schema = &group->schema;
    char rest[NAME_SIZE];
    const char *id = without_split(reader, schema, reader->dataset->options->id, rest);
    size_t index = NO_FIELD;
    if (field_count(schema) == 0)
        return true;
    if (!choose_label(reader, group, is_remainder, &index, err))
        return false;
    if (index != NO_FIELD)
        field_at(schema, index)->role = ROLE_LABEL;
    if (id && !schema_choose(schema, "id", id, &index, err) && !is_remainder)
        return false;
    if (id && index != NO_FIELD)
        field_at(schema, index)->role = ROLE_ID;
    if (reader->dataset->options->data)
        return choose_data(reader, schema, is_remainder, err);
    assign_first_match(schema, ROLE_DATA, name_suggests_data);
    assign_image_roles(schema);
    if (!is_remainder && schema_find_role(schema, ROLE_LABEL) != NO_FIELD)
        assign_remaining_data(reader, schema);
    return true;
}

static bool covers(const struct field *mask, const struct schema *schema)
{
    const size_t data = schema_find_role(schema, ROLE_DATA);
    const struct geometry own = shape_geometry(&mask->shape);
    const struct geometry image =
        data == NO_FIELD ? (struct geometry){0} : shape_geometry(&field_at(schema, data)->shape);
    return image.is_picture && own.height == image.height && own.width == image.width;
}

/* False if the values of the field are no evidence of its role. */
static bool role_depends_on_values(const struct field *field, const struct array_options *options)
{
    /* Signed pictures may be heights or territories, but large ones of int64 are PyTorch's masks.
     */
    const bool may_be_measured =
        field->dtype == DTYPE_I8 || field->dtype == DTYPE_I16 || field->dtype == DTYPE_I32 ||
        (field->dtype == DTYPE_I64 && shape_elements(&field->shape) < LARGE_PICTURE);
    return field->shape.rank == 1 || shape_elements(&field->shape) == 1 ||
           (may_be_measured && !options->ignored.count);
}

static bool refine_label_role(struct column_reader *reader, struct array_group *group, size_t index,
                              struct error *err)
{
    struct field *field = field_at(&group->schema, index);
    struct column_source *source = (struct column_source *)column_source_at(group, index);
    const struct array *array = array_at(reader, source->array);
    const struct array_options *options = reader->dataset->options;
    if (field->form != FORM_DENSE)
        return true;
    if (field_size(field) == 0) {
        field->role = ROLE_TARGET;
        return true;
    }
    /* QMNIST's class is the first of eight columns. */
    if (array->is_label && part_at(array, 0)->is_big_endian && field->dtype == DTYPE_I32 &&
        shape_equal(&field->shape, &(struct shape){1, {QMNIST_COLUMNS}})) {
        source->takes_first = true;
        field->shape = (struct shape){0};
    }
    /* A labels file is stronger evidence than an array called y, so treat it as named "label". */
    struct field named = *field;
    if (array->is_label || options->label)
        copy_name(named.alias, role_name(ROLE_LABEL));
    named.play_role = schema_is_of_self_play(&group->schema) ? PLAY_VALUE : NO_PLAY_ROLE;
    uint64_t counts[LABEL_COUNTS] = {0};
    if (role_depends_on_values(&named, options) &&
        !count_label_array(reader, source, &named, counts, err))
        return false;
    field->role = choose_label_role(&named, counts, options);
    if (field->role == ROLE_MASK && !covers(field, &group->schema) &&
        !name_suggests_mask(field->alias) && !options->classes)
        field->role = ROLE_TARGET;
    if (field->role == ROLE_MASK && field->shape.rank == 1)
        copy_name(field->title, role_name(ROLE_LABEL)); /* It has a class for each token. */
    if (field->role == ROLE_LABEL && shape_elements(&field->shape) > 1)
        field->classes = shape_elements(&field->shape);
    return true;
}

/* Masks of legal moves or of attention have the same name, so the shape must fit too. */
static void assign_mask_role(struct schema *schema, const struct array_options *options)
{
    const size_t data = schema_find_role(schema, ROLE_DATA);
    if (data == NO_FIELD || field_at(schema, data)->shape.rank < 2 || options_deny_label(options))
        return;
    for (size_t i = 0; i < field_count(schema) && schema_find_role(schema, ROLE_MASK) == NO_FIELD;
         i++) {
        struct field *field = field_at(schema, i);
        const struct geometry geometry = shape_geometry(&field->shape);
        const bool is_plainly_one = field_is_picture(field_at(schema, data)) &&
                                    geometry.is_picture && geometry.channels == 1 &&
                                    !dtype_is_float(field->dtype);
        if (field->role == ROLE_PLAIN && name_suggests_mask(field->alias) &&
            (is_plainly_one || (options->classes && field->shape.rank >= 2)))
            field->role = ROLE_MASK;
    }
}

static void note_lack_of_labels(struct column_reader *reader, const struct array_group *group)
{
    const struct array_options *options = reader->dataset->options;
    bool may_hold_them = false;
    for (size_t i = 0; i < field_count(&group->schema); i++) {
        const struct field *field = field_at(&group->schema, i);
        if (field_is_ground_truth(field) || name_suggests_self_play(field->alias))
            return;
        may_hold_them |= field->role == ROLE_PLAIN && is_whole_numbers(field);
    }
    if (may_hold_them && !options->label && !options->classes &&
        expectation_count(&options->expectations) == 0)
        add_note(&reader->base.notices,
                 "No array is named like labels, so none was checked as such; name it with "
                 "--label NAME, or pass --label none.");
}

static void report_unchecked(struct column_reader *reader, const struct array_group *group)
{
    const uint64_t packed_position = 32;
    for (size_t i = 0; i < field_count(&group->schema); i++) {
        const struct field *field = field_at(&group->schema, i);
        const struct column_source *source = column_source_at(group, i);
        const struct item_part *part = part_at(array_at(reader, source->array), source->part);
        if (part->kind == PART_OPAQUE)
            add_whole_finding(&reader->base.notices, RULE_UNCHECKED,
                              "\"%s\" holds opaque bytes, not numbers of a known type",
                              field->name);
        if (part->kind == PART_UNREAD)
            add_whole_finding(
                &reader->base.notices, RULE_UNCHECKED,
                "\"%s\" has a type that shardvet cannot decode, so its values are not "
                "checked, and shards leave it out",
                field->name);
        if (part->size == packed_position &&
            (strcmp(part->name, "hcp") == 0 || strcmp(part->name, "sfen") == 0))
            add_whole_finding(
                &reader->base.notices, RULE_UNCHECKED,
                "\"%s\" looks like shogi positions; write them with tofile() instead of "
                "save() to have them checked as such",
                field->name);
    }
}

/* Aliases become titles, so no two may be equal. */
static void keep_titles_apart(struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        for (size_t j = 0; j < i; j++) {
            if (strcmp(field_at(schema, i)->alias, field_at(schema, j)->alias) == 0)
                copy_name(field_at(schema, i)->alias, field_at(schema, i)->name);
        }
    }
}

bool assign_roles_by_value(struct column_reader *reader, struct array_group *group,
                           struct error *err)
{
    assign_image_roles(&group->schema);
    const size_t label = schema_find_role(&group->schema, ROLE_LABEL);
    if (label != NO_FIELD || field_count(&group->schema) == 1)
        assign_remaining_data(reader, &group->schema);
    if (label != NO_FIELD && !refine_label_role(reader, group, label, err))
        return false;
    assign_mask_role(&group->schema, reader->dataset->options);
    report_unchecked(reader, group);
    note_lack_of_labels(reader, group);
    keep_titles_apart(&group->schema);
    schema_finish(&group->schema, reader->dataset->options);
    /* The rules of self-play depend on what most records are like. */
    for (enum play_role role = PLAY_POLICY; role <= PLAY_ACTION; role++)
        reader->base.has_inferred_schema |= schema_find_play_role(&group->schema, role) != NO_FIELD;
    return true;
}
