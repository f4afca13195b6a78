#include "formats/arrays/output_schema.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/shards.h"

static bool is_cast(const struct recipe *recipe, const struct field *field, enum dtype dtype)
{
    if (field->form == FORM_TEXT)
        return false;
    if (recipe->cast == CAST_DATA)
        return field->role == ROLE_DATA;
    return (field->role == ROLE_PLAIN || field->role == ROLE_TARGET) &&
           (recipe->cast == CAST_ALL || dtype_is_float(dtype));
}

static struct geometry geometry_of(const struct recipe *recipe, const struct field_stats *stats,
                                   const struct array_options *options)
{
    const struct field *field = &stats->field;
    const struct shape *shape = &stats->first.shape;
    const size_t channels = shape->rank == 3 ? shape->dims[2] : stats->channel_count;
    if (field->form == FORM_IMAGE)
        return stats->records
                   ? (struct geometry){true, false, shape->dims[0], shape->dims[1], channels}
                   : (struct geometry){true, false, 1, 1, 1};
    const bool is_changed = options->resize.height || (options->layout && field->role == ROLE_DATA);
    const bool may_be_picture =
        field->role == ROLE_DATA || field->role == ROLE_MASK ||
        (recipe->data.is_picture && shape_geometry(shape).height == recipe->data.height &&
         shape_geometry(shape).width == recipe->data.width);
    return is_changed && may_be_picture && field->form != FORM_TEXT ? shape_geometry(shape)
                                                                    : (struct geometry){0};
}

static void lay_out(struct product *product, const struct array_options *options)
{
    struct geometry *geometry = &product->geometry;
    if (options->resize.height) {
        geometry->height = options->resize.height;
        geometry->width = options->resize.width;
    }
    const bool is_mask = product->field.role == ROLE_MASK;
    if (options->layout)
        geometry->channels_first = options->layout == LAYOUT_NCHW;
    if (is_mask || (geometry->channels == 1 && !options->layout && product->shape.rank != 3))
        product->shape = (struct shape){2, {geometry->height, geometry->width}};
    else if (geometry->channels_first)
        product->shape = (struct shape){3, {geometry->channels, geometry->height, geometry->width}};
    else
        product->shape = (struct shape){3, {geometry->height, geometry->width, geometry->channels}};
}

/* `stats` has a sighting, even if it has no records. */
static struct product product_of(const struct recipe *recipe, const struct array_options *options,
                                 const struct field_stats *stats)
{
    const struct field *field = &stats->field;
    struct product product = {*field, stats->widest, stats->first.shape,
                              .geometry = geometry_of(recipe, stats, options)};
    if (field->role == ROLE_LABEL)
        return (struct product){*field, DTYPE_I64, .shape.rank = 0};
    if (product.geometry.is_picture)
        lay_out(&product, options);
    if (is_cast(recipe, field, product.dtype)) {
        product.is_normalized = options->normalize;
        product.dtype = options->has_dtype   ? options->dtype
                        : options->normalize ? DTYPE_F32
                                             : product.dtype;
    }
    return product;
}

static struct field_stats as_declared(const struct field *field)
{
    return (struct field_stats){
        .field = *field, .first = {field->dtype, field->shape, ""}, .widest = field->dtype};
}

bool recipe_suits(const struct dataset *dataset, const struct product *product,
                  const struct field *field)
{
    if (field->role != product->field.role ||
        (field->form == FORM_TEXT) != (product->field.form == FORM_TEXT))
        return field->role == ROLE_LABEL && product->field.role == ROLE_LABEL;
    if (field->form != FORM_DENSE)
        return field->form != FORM_IMAGE || product->geometry.is_picture ||
               shape_geometry(&product->shape).is_picture;
    const struct field_stats stats = as_declared(field);
    const struct product own = product_of(dataset->recipe, dataset->options, &stats);
    return !product->is_ragged && own.dtype == product->dtype &&
           shape_equal(&own.shape, &product->shape);
}

static bool refuse_mixed_sizes(const struct field_stats *stats, bool is_picture, struct error *err)
{
    const struct sighting *first = &stats->first;
    const struct sighting *other = &stats->other;
    return fail(err,
                "the %s have mixed sizes, such as %s%s%s and %s%s%s, and a shard holds one; %s",
                is_picture ? "images" : "arrays", shape_text(&first->shape).text,
                first->file[0] ? " in " : "", first->file, shape_text(&other->shape).text,
                other->file[0] ? " in " : "", other->file,
                is_picture ? "give --resize HxW, or drop the odd ones with --shape HxW"
                           : "drop the odd ones with --expect NAME:shape=SHAPE");
}

static bool add_product(struct recipe *recipe, const struct array_options *options,
                        const struct field_stats *seen, bool is_in_all, struct error *err)
{
    const struct field *field = &seen->field;
    const struct field_stats stats =
        field->form == FORM_DENSE || !seen->records ? as_declared(field) : *seen;
    struct product product = product_of(recipe, options, &stats);
    const bool is_picture = product.geometry.is_picture;
    if (stats.varies && (is_picture ? !options->resize.height : stats.first.shape.rank > 1))
        return refuse_mixed_sizes(&stats, is_picture, err);
    if (product.is_normalized && stats.widest != DTYPE_U8 && stats.widest != DTYPE_U16)
        return fail(err, "--normalize scales uint8 and uint16 to 0..1, and \"%s\" is %s",
                    field->name, dtype_name(stats.widest));
    product.is_widened = stats.mixes_dtypes && !product.is_normalized;
    product.is_ragged = field->role != ROLE_LABEL && field->form != FORM_DENSE && !is_picture &&
                        (field->form == FORM_TEXT || stats.varies || !seen->records ||
                         (!is_in_all && stats.first.shape.rank <= 1));
    if (product.is_ragged) {
        snprintf(product.offsets_name, sizeof product.offsets_name, "%s" OFFSETS_SUFFIX,
                 field->title);
        /* Its mean length, which sizes the blocks. */
        product.shape = (struct shape){1, {seen->elements / max_u64(seen->records, 1)}};
    } else if (product.shape.rank >= MOST_RANK ||
               shape_elements(&product.shape) > LARGEST_RECORD / dtype_size(product.dtype)) {
        return fail(err,
                    "\"%s\" would have the shape %s, and a record in a shard has at most 1 GiB and "
                    "%d dimensions",
                    field->name, shape_text(&product.shape).text, MOST_RANK - 1);
    }
    buffer_append(&recipe->products, &product, sizeof product);
    return !recipe->products.failed || fail_memory(err);
}

static bool options_apply(const struct recipe *recipe, const struct array_options *options,
                          struct error *err)
{
    bool has_picture = false;
    for (size_t i = 0; i < product_count(recipe); i++) {
        const struct product *product = product_at(recipe, i);
        has_picture |= product->geometry.is_picture;
        if (strcmp(product->field.title, "__metadata__") == 0 ||
            recipe_find(recipe, product->field.title, 0) != product ||
            (product->is_ragged && recipe_find(recipe, product->offsets_name, 0) != product))
            return fail(err, "the name \"%s\" is taken in the shards; rename that field",
                        product->field.name);
    }
    if (options->normalize && options->has_dtype && !dtype_is_float(options->dtype))
        return fail(err, "--normalize gives fractions, which --dtype %s cannot hold",
                    dtype_name(options->dtype));
    return has_picture || !(options->resize.height || options->layout) ||
           fail(err,
                "--%s is for pictures, and there are none; --shape HxW makes one of a flat row",
                options->layout ? "layout" : "resize");
}

static bool add_products(struct recipe *recipe, const struct array_options *options,
                         const struct group_stats *total, struct error *err)
{
    const struct field_stats *data = group_find_role(total, ROLE_DATA);
    recipe->domain = total->domain;
    if (total->domain && (options->has_dtype || options->normalize))
        return fail(err, "--%s does not apply to %s data, whose shards keep its types",
                    options->has_dtype ? "dtype" : "normalize", total->domain->name);
    recipe->cast = data ? CAST_DATA : CAST_ALL;
    recipe->data = data ? shape_geometry(&data->field.shape) : (struct geometry){0};
    for (size_t i = 0; recipe->cast != CAST_DATA && i < group_field_count(total); i++) {
        const struct field *field = &group_field(total, i)->field;
        if (field->role == ROLE_PLAIN && dtype_is_float(field->dtype))
            recipe->cast = CAST_FLOATS;
    }
    if (group_field_count(total) > MOST_FIELDS)
        return fail(err, "the records have more than %d fields", MOST_FIELDS);
    for (size_t i = 0; i < group_field_count(total); i++) {
        const struct field_stats *stats = group_field(total, i);
        const bool is_in_all = stats->records == total->records || field_is_answer(&stats->field);
        if (stats->field.role != ROLE_SPLIT && !add_product(recipe, options, stats, is_in_all, err))
            return false;
    }
    return group_field_count(total) == 0 || options_apply(recipe, options, err);
}

bool recipe_write(struct dataset *dataset, const struct array_stats *census, struct error *err)
{
    struct group_stats total = {0};
    struct buffer names = {0};
    struct recipe *recipe = dataset->recipe = calloc(1, sizeof *recipe);
    stats_class_names(census, dataset, &names);
    const bool written =
        ((recipe && !names.failed && stats_total(census, NULL, &total)) || fail_memory(err)) &&
        class_names_can_be_stored(&names, err) &&
        add_products(recipe, dataset->options, &total, err) &&
        ((describe_shards(&recipe->whole, dataset, &names, total.columns, true) &&
          describe_shards(&recipe->unanswered, dataset, &names, total.columns, false)) ||
         fail_memory(err));
    strings_free(&names);
    group_free(&total);
    return written;
}

const struct product *recipe_find(const struct recipe *recipe, const char *name, size_t likely)
{
    for (size_t step = 0; step < product_count(recipe); step++) {
        const struct product *product = product_at(recipe, (likely + step) % product_count(recipe));
        if (strcmp(product->field.title, name) == 0 ||
            (product->is_ragged && strcmp(product->offsets_name, name) == 0))
            return product;
    }
    return NULL;
}

void recipe_free(struct recipe *recipe)
{
    if (!recipe)
        return;
    buffer_free(&recipe->products);
    shard_schema_free(&recipe->whole);
    shard_schema_free(&recipe->unanswered);
    free(recipe);
}
