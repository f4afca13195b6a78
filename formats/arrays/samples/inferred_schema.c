/* Lets the first records vote on each field's presence, kind, shape and role. */
#include "formats/arrays/samples/inferred_schema.h"

#include <stdlib.h>

#include "formats/arrays/samples/field_counts.h"
#include "formats/arrays/schema/role_names.h"

enum {
    /* Fewer records than this may agree by chance. */
    QUORUM = 16,
    VOTERS_PER_FAULT = 128,
    WIDEST_ONE_HOT = 65536,
};

struct count {
    const struct schema_inference *schema_inference;
    struct inferred_schema *inferred_schema;
    struct name_index names;
    struct field_counts field_counts_list[MAX_FIELDS];
    size_t field_counts_count;
    bool is_sparse;
};

static bool collect(struct count *count, struct arena *arena)
{
    const struct schema_inference *schema_inference = count->schema_inference;
    for (size_t voter = 0; voter < schema_inference->count; voter++) {
        for (size_t i = 0; i < item_count(&schema_inference->voters[voter]); i++) {
            const struct item *item = item_at(&schema_inference->voters[voter], i);
            const size_t number = name_index_add(&count->names, item);
            if (number == NO_FIELD)
                continue;
            struct field_counts *field_counts = &count->field_counts_list[number];
            if (!field_counts->items)
                field_counts->items =
                    arena_zeros(arena, schema_inference->count * sizeof(const struct item *));
            if (!field_counts->items)
                return false;
            field_counts->items[voter] = field_counts->usual = item;
        }
    }
    return true;
}

/* All, but for the odd bad record. */
static bool are_all(size_t some, size_t all)
{
    return all - some <= max_u64(all / VOTERS_PER_FAULT, all >= QUORUM);
}

static bool are_most(size_t some, size_t all)
{
    return all - some <= max_u64(all / 10, all >= 3);
}

static bool is_chosen(const struct field_counts *field_counts, const struct array_options *options)
{
    return field_counts->usual->chosen_role ||
           (options->label && item_is_named(field_counts->usual, options->label)) ||
           (options->id && item_is_named(field_counts->usual, options->id));
}

static int compare_field_counts(const void *a, const void *b)
{
    const struct item *own = ((const struct field_counts *)a)->usual;
    const struct item *other = ((const struct field_counts *)b)->usual;
    const int order = memcmp(own->name, other->name, min_u64(own->name_size, other->name_size));
    return order ? order
                 : (own->name_size > other->name_size) - (own->name_size < other->name_size);
}

/* Keeps the names that are no strays, in the order of their bytes. */
static void shortlist(struct count *count)
{
    const size_t voters = count->schema_inference->count;
    for (size_t i = 0; i < count->names.count; i++) {
        struct field_counts field_counts = count->field_counts_list[i];
        count_fields(&field_counts, voters);
        const bool is_stray = are_all(voters - field_counts.mentions, voters);
        count->is_sparse |=
            !field_counts.usual->may_vary && !is_stray && !are_most(field_counts.values, voters);
        if (2 * field_counts.mentions >= voters ||
            (4 * field_counts.mentions >= voters && field_counts.mentions > 1) ||
            is_chosen(&field_counts, count->schema_inference->options))
            count->field_counts_list[count->field_counts_count++] = field_counts;
    }
    qsort(count->field_counts_list, count->field_counts_count, sizeof *count->field_counts_list,
          compare_field_counts);
}

static bool declare(struct schema *schema, const struct field_counts *field_counts)
{
    const struct item *usual = field_counts->usual;
    const bool is_image = usual->form == FORM_TEXT && field_counts->images > 0 &&
                          2 * field_counts->images >= field_counts->of_kind && usual->strings <= 1;
    struct field *field = schema_add(schema, item_name(usual).text,
                                     is_image ? FORM_IMAGE : usual->form, usual->dtype);
    if (field && field->form == FORM_LIST)
        field->shape = item_shape(usual);
    return field != NULL;
}

static const char *hint_of(const struct count *count, size_t index)
{
    const char *hint = count->field_counts_list[index].usual->hint;
    return hint ? hint : field_at(&count->inferred_schema->schema, index)->name;
}

static bool has_steady_shape(const struct field_counts *field_counts)
{
    return !field_counts->usual->may_vary &&
           are_most(field_counts->of_shape, field_counts->of_kind);
}

static bool make_answer(struct count *count, size_t index)
{
    struct field *field = field_at(&count->inferred_schema->schema, index);
    const struct field_counts *field_counts = &count->field_counts_list[index];
    if (field->form != FORM_LIST || !has_steady_shape(field_counts)) {
        const bool is_plane = field->shape.rank == 2 && !dtype_is_float(field->dtype);
        const bool is_name = field->form == FORM_TEXT && has_steady_shape(field_counts);
        const bool is_mask = field->form == FORM_IMAGE || is_plane;
        field->role = is_mask ? ROLE_MASK : is_name ? ROLE_LABEL : ROLE_TARGET;
        return true;
    }
    struct buffer values = {0};
    for (size_t i = 0; i < count->schema_inference->count; i++) {
        if (have_one_shape(field_counts->items[i], field_counts->usual))
            buffer_append(&values, field_counts->items[i]->cell.bytes,
                          field_counts->items[i]->cell.size);
    }
    const struct numbers numbers = {field->dtype, values.data,
                                    values.size / dtype_size(field->dtype)};
    field->shape = field_counts->values ? field->shape : (struct shape){0};
    field->role = role_of_answers(field, numbers, count->schema_inference->options);
    if (field->role == ROLE_LABEL && shape_elements(&field->shape) > WIDEST_ONE_HOT)
        field->role = ROLE_TARGET;
    field->form = field->role == ROLE_LABEL ? FORM_DENSE : FORM_LIST;
    const bool has_memory = !values.failed;
    buffer_free(&values);
    return has_memory;
}

static size_t find_chosen(const struct count *count, enum role role)
{
    for (size_t i = 0; i < count->field_counts_count; i++) {
        if (count->field_counts_list[i].usual->chosen_role == role)
            return i;
    }
    return NO_FIELD;
}

static bool choose_label_and_id(struct count *count, struct error *err)
{
    const struct array_options *options = count->schema_inference->options;
    struct schema *schema = &count->inferred_schema->schema;
    size_t label = find_chosen(count, ROLE_LABEL);
    size_t id = find_chosen(count, ROLE_ID);
    for (size_t i = 0; !options->label && i < count->field_counts_count; i++)
        copy_name(field_at(schema, i)->alias,
                  count->field_counts_list[i].values ? hint_of(count, i) : "-");
    const bool has_label =
        label != NO_FIELD ||
        schema_choose_label(schema, options, count->schema_inference->split, &label, err);
    for (size_t i = 0; i < count->field_counts_count; i++)
        field_at(schema, i)->alias[0] = '\0';
    if (!has_label ||
        (options->id && id == NO_FIELD && !schema_choose(schema, "id", options->id, &id, err)))
        return false;
    if (id != NO_FIELD && id == label && options->label)
        return fail(err, "--label and --id name the same field");
    if (id != NO_FIELD)
        field_at(schema, id)->role = ROLE_ID;
    return label == NO_FIELD || label == id || make_answer(count, label) || fail_memory(err);
}

static int aptness_as_data(const struct count *count, size_t index)
{
    const struct array_options *options = count->schema_inference->options;
    const struct field *field = field_at(&count->inferred_schema->schema, index);
    const char *hint = hint_of(count, index);
    if (field->role != ROLE_PLAIN || field->form == FORM_TEXT ||
        !count->field_counts_list[index].values || name_suggests_mask(hint))
        return 0;
    const bool has_shape =
        options->has_shape && shape_elements(&options->shape) == shape_elements(&field->shape);
    return 4 * (field->form == FORM_IMAGE) + 2 * name_suggests_data(hint) + has_shape;
}

static void choose_data_and_mask(struct count *count)
{
    const struct schema *schema = &count->inferred_schema->schema;
    size_t best = 0;
    for (size_t i = 0; i < count->field_counts_count; i++) {
        struct field *field = field_at(schema, i);
        const bool is_plane = field->form == FORM_LIST && field->shape.rank == 2;
        if (field->role == ROLE_PLAIN && (field->form == FORM_IMAGE || is_plane) &&
            name_suggests_mask(hint_of(count, i)) &&
            schema_find_role(schema, ROLE_MASK) == NO_FIELD)
            field->role = ROLE_MASK;
        if (aptness_as_data(count, i) > aptness_as_data(count, best))
            best = i;
    }
    if (count->field_counts_count > 0 && aptness_as_data(count, best) > 0)
        field_at(schema, best)->role = ROLE_DATA;
}

static void settle_demands(const struct count *count, const struct field_counts *field_counts,
                           struct field *field, bool *is_single)
{
    const struct schema_inference *schema_inference = count->schema_inference;
    const bool is_plain = field->role == ROLE_PLAIN;
    const bool is_uniform = schema_inference->count >= QUORUM && !field_counts->usual->may_vary &&
                            are_all(field_counts->of_shape, schema_inference->count);
    const bool is_fixed = is_plain ? is_uniform : has_steady_shape(field_counts);
    const bool is_needed = !schema_inference->is_lenient || field->form == FORM_IMAGE
                               ? 2 * field_counts->mentions > schema_inference->count
                               : is_uniform && !count->is_sparse;
    field->is_optional = is_plain && !is_needed;
    field->has_shape = field->form == FORM_DENSE || (field->form == FORM_LIST && is_fixed);
    *is_single = field->form == FORM_IMAGE ||
                 (field->form == FORM_TEXT && is_fixed && field_counts->usual->strings <= 1);

    /* So that flat rows take on the shape of --shape, however many others are wrong. */
    const struct array_options *options = schema_inference->options;
    if (field->role == ROLE_DATA && field->form == FORM_LIST && field->shape.rank == 1 &&
        options->has_shape && shape_elements(&options->shape) == field->shape.dims[0])
        field->has_shape = true;
    if (!field->has_shape)
        field->shape = (struct shape){0};
}

/* A field of which no value was seen has no known kind, and is left to appear later. */
static void conclude(const struct count *count)
{
    struct inferred_schema *inferred_schema = count->inferred_schema;
    size_t kept = 0;
    for (size_t i = 0; i < count->field_counts_count; i++) {
        const struct field_counts *field_counts = &count->field_counts_list[i];
        struct field field = *field_at(&inferred_schema->schema, i);
        const struct item name = {arena_copy(&inferred_schema->arena, field_counts->usual->name,
                                             field_counts->usual->name_size),
                                  .name_size = field_counts->usual->name_size};
        if (!name.name || (!field_counts->values && field.role == ROLE_PLAIN))
            continue;
        settle_demands(count, field_counts, &field, &inferred_schema->is_single[kept]);
        name_index_add(&inferred_schema->names, &name);
        *field_at(&inferred_schema->schema, kept++) = field;
    }
    inferred_schema->schema.fields.size = kept * sizeof(struct field);
    schema_settle(&inferred_schema->schema, count->schema_inference->options);
}

bool infer_schema(struct inferred_schema *inferred_schema,
                  const struct schema_inference *schema_inference, struct error *err)
{
    struct arena arena = {0};
    struct count *count = arena_zeros(&arena, sizeof *count);
    if (!count)
        return fail_memory(err);
    count->schema_inference = schema_inference;
    count->inferred_schema = inferred_schema;
    bool going = collect(count, &arena) || fail_memory(err);
    if (going)
        shortlist(count);
    for (size_t i = 0; going && i < count->field_counts_count; i++)
        going = declare(&inferred_schema->schema, &count->field_counts_list[i]) || fail_memory(err);
    /* Where nothing could be read, the options are not to blame. */
    going = going && (schema_inference->count == 0 || choose_label_and_id(count, err));
    if (going) {
        choose_data_and_mask(count);
        conclude(count);
    }
    arena_free(&arena);
    return going && (!inferred_schema->arena.failed || fail_memory(err));
}

void inferred_schema_free(struct inferred_schema *inferred_schema)
{
    schema_free(&inferred_schema->schema);
    arena_free(&inferred_schema->arena);
}
