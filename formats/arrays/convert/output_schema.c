/* Decides which tensor each field becomes in the shards. */
#include <stdio.h>
#include <stdlib.h>

#include "formats/arrays/convert/converter.h"
#include "formats/arrays/known_schema.h"

static bool is_cast(const struct output_schema *output_schema, const struct field *field,
                    enum dtype dtype)
{
    if (field->form == FORM_TEXT || field->describes_objects)
        return false;
    if (output_schema->cast == CAST_DATA)
        return field->role == ROLE_DATA;
    return (field->role == ROLE_PLAIN || field->role == ROLE_TARGET) &&
           (output_schema->cast == CAST_ALL || dtype_is_float(dtype));
}

/* Returns zeros for a field whose values keep their order and their size. */
static struct geometry geometry_of(const struct output_schema *output_schema,
                                   const struct field_stats *stats,
                                   const struct array_options *options)
{
    const struct field *field = &stats->field;
    const struct shape *shape = &stats->first.shape;
    const size_t channels = shape->rank == 3 ? shape->dims[2] : stats->channel_count;
    if (field->form == FORM_IMAGE)
        return stats->records ? picture_geometry(shape->dims[0], shape->dims[1], channels)
                              : picture_geometry(1, 1, 1);
    const bool is_changed = options->resize.height || (options->layout && field->role == ROLE_DATA);
    const bool may_be_picture = field->role == ROLE_DATA || field->role == ROLE_MASK ||
                                (output_schema->data.is_picture &&
                                 shape_geometry(shape).height == output_schema->data.height &&
                                 shape_geometry(shape).width == output_schema->data.width);
    return is_changed && may_be_picture && field->form != FORM_TEXT && !field->describes_objects
               ? shape_geometry(shape)
               : (struct geometry){0};
}

static void set_picture_shape(struct output_field *output_field,
                              const struct array_options *options)
{
    struct geometry *geometry = &output_field->geometry;
    if (options->resize.height) {
        geometry->height = options->resize.height;
        geometry->width = options->resize.width;
    }
    const bool is_mask = output_field->field.role == ROLE_MASK;
    if (options->layout)
        geometry->channels_first = options->layout == LAYOUT_NCHW;
    if (is_mask || (geometry->channels == 1 && !options->layout && output_field->shape.rank != 3))
        output_field->shape = (struct shape){2, {geometry->height, geometry->width}};
    else if (geometry->channels_first)
        output_field->shape =
            (struct shape){3, {geometry->channels, geometry->height, geometry->width}};
    else
        output_field->shape =
            (struct shape){3, {geometry->height, geometry->width, geometry->channels}};
}

/* `stats->first` must be set, even if there are no records. */
static struct output_field output_field_of(const struct output_schema *output_schema,
                                           const struct array_options *options,
                                           const struct field_stats *stats)
{
    const struct field *field = &stats->field;
    struct output_field output_field = {.field = *field,
                                        .dtype = stats->widest,
                                        .shape = stats->first.shape,
                                        .geometry = geometry_of(output_schema, stats, options)};
    if (field->role == ROLE_LABEL)
        return (struct output_field){.field = *field, .dtype = DTYPE_I64};
    if (field->role == ROLE_LABELS)
        return (struct output_field){.field = *field, .dtype = DTYPE_I64, .is_ragged = true};
    if (output_field.geometry.is_picture)
        set_picture_shape(&output_field, options);
    if (is_cast(output_schema, field, output_field.dtype)) {
        output_field.is_normalized = options->normalize;
        output_field.dtype = options->has_dtype   ? options->dtype
                             : options->normalize ? DTYPE_F32
                                                  : output_field.dtype;
    }
    return output_field;
}

/* Stands in for the statistics of a field whose shape and dtype the schema gives. */
static struct field_stats stats_from_declaration(const struct field *field)
{
    return (struct field_stats){.field = *field,
                                .first = {.dtype = field->dtype, .shape = field->shape},
                                .widest = field->dtype};
}

bool output_schema_accepts(const struct dataset *dataset, const struct output_field *output_field,
                           const struct field *field)
{
    if (field->role == ROLE_LABELS)
        return output_field->field.role == ROLE_LABELS;
    if (field->role != output_field->field.role ||
        (field->form == FORM_TEXT) != (output_field->field.form == FORM_TEXT))
        return field->role == ROLE_LABEL && output_field->field.role == ROLE_LABEL;
    if (field->form != FORM_DENSE)
        return field->form != FORM_IMAGE || output_field->geometry.is_picture ||
               shape_geometry(&output_field->shape).is_picture;
    const struct field_stats stats = stats_from_declaration(field);
    const struct output_field own =
        output_field_of(dataset->output_schema, dataset->options, &stats);
    return !output_field->is_ragged && own.dtype == output_field->dtype &&
           shape_equal(&own.shape, &output_field->shape);
}

static bool refuse_mixed_sizes(const struct field_stats *stats, bool is_picture, struct error *err)
{
    const struct observed_value *first = &stats->first;
    const struct observed_value *other = &stats->other;
    return fail(err,
                "the %s have mixed sizes, such as %s%s%s and %s%s%s, and a shard holds one; %s",
                is_picture ? "images" : "arrays", shape_text(&first->shape).text,
                first->file[0] ? " in " : "", first->file, shape_text(&other->shape).text,
                other->file[0] ? " in " : "", other->file,
                is_picture ? "give --resize HxW, or drop the odd ones with --shape HxW"
                           : "drop the odd ones with --expect NAME:shape=SHAPE");
}

static bool add_output_field(struct output_schema *output_schema,
                             const struct array_options *options, const struct field_stats *seen,
                             bool is_in_all, struct error *err)
{
    const struct field *field = &seen->field;
    const struct field_stats stats =
        field->form == FORM_DENSE || !seen->records ? stats_from_declaration(field) : *seen;
    struct output_field output_field = output_field_of(output_schema, options, &stats);
    const bool is_picture = output_field.geometry.is_picture;
    if (stats.varies && (is_picture ? !options->resize.height : stats.first.shape.rank > 1))
        return refuse_mixed_sizes(&stats, is_picture, err);
    if (output_field.is_normalized && stats.widest != DTYPE_U8 && stats.widest != DTYPE_U16)
        return fail(err, "--normalize scales uint8 and uint16 to 0..1, and \"%s\" is %s",
                    field->name, dtype_name(stats.widest));
    output_field.is_widened = stats.mixes_dtypes && !output_field.is_normalized;
    output_field.is_ragged |=
        field->role != ROLE_LABEL && field->form != FORM_DENSE && !is_picture &&
        (field->form == FORM_TEXT || field->describes_objects || stats.varies || !seen->records ||
         (!is_in_all && stats.first.shape.rank <= 1));
    if (output_field.is_ragged) {
        snprintf(output_field.offsets_name, sizeof output_field.offsets_name, "%s" OFFSETS_SUFFIX,
                 field->title);
        /* A ragged field gets its mean length as its shape, which sizes the blocks. */
        output_field.shape = (struct shape){1, {seen->elements / max_u64(seen->records, 1)}};
    } else if (output_field.shape.rank >= MAX_RANK ||
               shape_elements(&output_field.shape) > MAX_RECORD / dtype_size(output_field.dtype)) {
        return fail(err,
                    "\"%s\" would have the shape %s, and a record in a shard has at most 1 GiB and "
                    "%d dimensions",
                    field->name, shape_text(&output_field.shape).text, MAX_RANK - 1);
    }
    buffer_append(&output_schema->output_fields, &output_field, sizeof output_field);
    return !output_schema->output_fields.failed || fail_memory(err);
}

static bool options_apply(const struct output_schema *output_schema,
                          const struct array_options *options, struct error *err)
{
    bool has_picture = false;
    for (size_t i = 0; i < output_field_count(output_schema); i++) {
        const struct output_field *output_field = output_field_at(output_schema, i);
        has_picture |= output_field->geometry.is_picture;
        if (strcmp(output_field->field.title, "__metadata__") == 0 ||
            output_schema_find(output_schema, output_field->field.title, 0) != output_field ||
            (output_field->is_ragged &&
             output_schema_find(output_schema, output_field->offsets_name, 0) != output_field))
            return fail(err, "the name \"%s\" is taken in the shards; rename that field",
                        output_field->field.name);
    }
    if (options->normalize && options->has_dtype && !dtype_is_float(options->dtype))
        return fail(err, "--normalize gives fractions, which --dtype %s cannot hold",
                    dtype_name(options->dtype));
    return has_picture || !(options->resize.height || options->layout) ||
           fail(err,
                "--%s is for pictures, and there are none; --shape HxW makes one of a flat row",
                options->layout ? "layout" : "resize");
}

static bool is_stored(const struct field_stats *stats, const struct group_stats *total)
{
    const struct field *field = &stats->field;
    if (!field->describes_objects || field->role != ROLE_PLAIN)
        return field->role != ROLE_SPLIT && !field->is_never_written;
    return field->dtype == DTYPE_U8 ? total->objects.traits & (HAS_CROWDS | HAS_DIFFICULT)
                                    : stats->elements > 0;
}

bool boxes_can_follow(const struct array_options *options, unsigned traits, struct error *err)
{
    const enum fit fit = options->has_fit ? options->resize.fit : FIT_PAD;
    if (options->resize.height && traits & HAS_FIXED_GEOMETRY && fit != FIT_STRETCH)
        return fail(err,
                    "the records have keypoints or masks of objects, which stay right only with "
                    "--fit stretch");
    return !(options->resize.height && traits & (HAS_FOREIGN_FIELDS | HAS_WHOLE_LISTS) &&
             fit == FIT_CROP) ||
           fail(err, "--fit crop would cut boxes off, which these records cannot lose; use pad or "
                     "stretch");
}

static bool add_output_fields(struct output_schema *output_schema,
                              const struct array_options *options, const struct group_stats *total,
                              struct error *err)
{
    const struct field_stats *data = group_find_role(total, ROLE_DATA);
    output_schema->known_schema = total->known_schema;
    if (total->known_schema && (options->has_dtype || options->normalize))
        return fail(err, "--%s does not apply to %s data, whose shards keep its types",
                    options->has_dtype ? "dtype" : "normalize", total->known_schema->name);
    output_schema->cast = data ? CAST_DATA : CAST_ALL;
    output_schema->data = data ? shape_geometry(&data->field.shape) : (struct geometry){0};
    for (size_t i = 0; output_schema->cast != CAST_DATA && i < group_field_count(total); i++) {
        const struct field *field = &group_field(total, i)->field;
        if (field->role == ROLE_PLAIN && dtype_is_float(field->dtype))
            output_schema->cast = CAST_FLOATS;
    }
    if (!boxes_can_follow(options, total->objects.traits, err))
        return false;
    if (group_field_count(total) > MAX_FIELDS)
        return fail(err, "the records have more than %d fields", MAX_FIELDS);
    for (size_t i = 0; i < group_field_count(total); i++) {
        const struct field_stats *stats = group_field(total, i);
        const bool is_in_all =
            stats->records == total->records || field_is_ground_truth(&stats->field);
        if (is_stored(stats, total) &&
            !add_output_field(output_schema, options, stats, is_in_all, err))
            return false;
    }
    return group_field_count(total) == 0 || options_apply(output_schema, options, err);
}

bool output_schema_build(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err)
{
    struct group_stats total = {0};
    struct buffer names = {0};
    struct output_schema *output_schema = dataset->output_schema = calloc(1, sizeof *output_schema);
    stats_class_names(prescan, dataset, &names);
    const bool is_built = ((output_schema && !names.failed && stats_total(prescan, NULL, &total)) ||
                           fail_memory(err)) &&
                          class_names_can_be_stored(&names, err) &&
                          add_output_fields(output_schema, dataset->options, &total, err) &&
                          ((describe_shards(&output_schema->with_answers, dataset, &names,
                                            prescan->class_ids, total.columns, true) &&
                            describe_shards(&output_schema->without_answers, dataset, &names,
                                            prescan->class_ids, total.columns, false)) ||
                           fail_memory(err));
    strings_free(&names);
    group_free(&total);
    return is_built;
}

const struct output_field *output_schema_find(const struct output_schema *output_schema,
                                              const char *name, size_t likely)
{
    for (size_t step = 0; step < output_field_count(output_schema); step++) {
        const struct output_field *output_field =
            output_field_at(output_schema, (likely + step) % output_field_count(output_schema));
        if (strcmp(output_field->field.title, name) == 0 ||
            (output_field->is_ragged && strcmp(output_field->offsets_name, name) == 0))
            return output_field;
    }
    return NULL;
}

void output_schema_free(struct output_schema *output_schema)
{
    if (!output_schema)
        return;
    buffer_free(&output_schema->output_fields);
    shard_schema_free(&output_schema->with_answers);
    shard_schema_free(&output_schema->without_answers);
    free(output_schema);
}
