/* Decides which column each field becomes in an export. */
#include <stdlib.h>

#include "formats/arrays/convert/export.h"

bool is_exported_as_image(const struct field *field)
{
    const struct geometry geometry = shape_geometry(&field->shape);
    const bool has_pixels = field->dtype == DTYPE_U8 && geometry.is_picture &&
                            (geometry.channels == 1 || geometry.channels == 3) &&
                            (field->role == ROLE_MASK ? field->has_shape : field_is_picture(field));
    return field->form == FORM_IMAGE || has_pixels;
}

static void add_column(struct export_schema *schema, enum export_kind kind, const char *name,
                       const char *member, const struct field *field, size_t rank)
{
    struct export_column column = {kind, .member = member, .role = field->role,
                                   .dtype = field->dtype, .rank = rank};
    copy_name(column.name, name);
    copy_name(column.title, field->title);
    buffer_append(&schema->columns, &column, sizeof column);
}

static void add_objects(struct export_schema *schema, const struct group_stats *total)
{
    add_column(schema, EXPORT_BOXES, "objects", "bbox", &(struct field){.dtype = DTYPE_F32}, 2);
    if (!group_find_role(total, ROLE_LABEL) ? total->labels.count > 0 || total->labels.names
                                            : group_find_role(total, ROLE_BOX_LABELS) != NULL)
        add_column(schema, EXPORT_BOX_CLASSES, "objects", "category",
                   &(struct field){.dtype = DTYPE_I64}, 1);
    if (total->objects.traits & HAS_CROWDS)
        add_column(schema, EXPORT_BOX_CROWDS, "objects", "iscrowd",
                   &(struct field){.dtype = DTYPE_BOOL}, 1);
}

static bool add_field(struct export_schema *schema, const struct field_stats *stats,
                      const struct array_options *options, struct error *err)
{
    struct field field = stats->field;
    const char *name = field.role == ROLE_MASK   ? "mask"
                       : field.role == ROLE_DATA ? "image"
                                                 : field.title;
    if (field.describes_objects || field.is_never_written || field.role == ROLE_SPLIT)
        return true;
    if (is_exported_as_image(&field)) {
        add_column(schema, EXPORT_IMAGE, name, "bytes", &field, 0);
        add_column(schema, EXPORT_FILE_NAME, name, "path", &field, 0);
        return true;
    }
    if (field.role == ROLE_LABEL || field.role == ROLE_LABELS) {
        field.dtype = DTYPE_I64;
        add_column(schema, field.role == ROLE_LABEL ? EXPORT_LABEL : EXPORT_LABELS,
                   role_name(field.role), NULL, &field, field.role == ROLE_LABELS);
        return true;
    }
    if (field.dtype >= DTYPE_F8_E4M3 && field.dtype != DTYPE_F16 && field.dtype < DTYPE_F32)
        return fail(err, "\"%s\" is %s, which only shards can hold", field.name,
                    dtype_name(field.dtype));
    if (options->resize.height && (field.role == ROLE_MASK || field.role == ROLE_DATA))
        return fail(err,
                    "--resize encodes images again, and \"%s\" is no picture of uint8; convert it "
                    "to shards",
                    field.name);
    const struct shape *shape = field.form == FORM_DENSE ? &field.shape : &stats->first.shape;
    const bool mixes_ranks = stats->varies && stats->other.shape.rank != shape->rank;
    field.dtype = stats->records && field.form != FORM_TEXT ? stats->first.dtype : field.dtype;
    add_column(schema,
               field.form != FORM_TEXT ? EXPORT_NUMBERS
               : stats->is_binary      ? EXPORT_BYTES
                                       : EXPORT_TEXT,
               field.alias[0] ? field.alias : field.name, NULL, &field,
               field.form == FORM_TEXT ? 0
               : mixes_ranks           ? 1
                                       : shape->rank);
    return true;
}

static bool names_are_distinct(const struct export_schema *schema, struct error *err)
{
    for (size_t i = 0; i < export_column_count(schema); i++) {
        const struct export_column *own = export_column_at(schema, i);
        for (size_t j = 0; j < i; j++) {
            const struct export_column *other = export_column_at(schema, j);
            if (strcmp(own->name, other->name) == 0 &&
                (!own->member || !other->member || strcmp(own->member, other->member) == 0))
                return fail(err, "the name \"%s\" is taken in the output; rename that field",
                            own->name);
        }
    }
    return true;
}

bool export_schema_build(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err)
{
    struct group_stats total = {0};
    struct buffer names = {0};
    struct export_schema *schema = dataset->export_schema = calloc(1, sizeof *schema);
    stats_class_names(prescan, dataset, &names);
    bool going =
        ((schema && !names.failed && stats_total(prescan, NULL, &total)) || fail_memory(err)) &&
        class_names_can_be_stored(&names, err) &&
        boxes_can_follow(dataset->options, total.objects.traits, err);
    for (size_t i = 0; going && i < group_field_count(&total); i++)
        going = add_field(schema, group_field(&total, i), dataset->options, err);
    if (going && total.objects.traits)
        add_objects(schema, &total);
    if (going && strings_count(&names) > 0)
        going = (schema->class_names = json_from_strings(&names)) || fail_memory(err);
    going =
        going && (!schema->columns.failed || fail_memory(err)) && names_are_distinct(schema, err);
    strings_free(&names);
    group_free(&total);
    return going;
}

void export_schema_free(struct export_schema *schema)
{
    if (!schema)
        return;
    buffer_free(&schema->columns);
    json_decref(schema->class_names);
    free(schema);
}
