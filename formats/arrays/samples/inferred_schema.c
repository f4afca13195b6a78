/* Infers each field's presence, kind, shape and role from what most of the first records have. */
#include "formats/arrays/samples/inferred_schema.h"

#include <stdlib.h>

#include "formats/arrays/schema/role_names.h"

enum {
    /* Fewer records than this may agree by chance. */
    MIN_AGREEING_RECORDS = 16,
    RECORDS_PER_FAULT = 128,
    MAX_ONE_HOT_WIDTH = 65536,
};

/* How often, and in which forms, one field occurs in an input's first records. */
struct field_counts {
    const struct item **items; /* One for each record, or NULL where the field is absent. */
    const struct item *usual;  /* An item of the most common kind and shape. */
    size_t mentions, values;
    size_t of_kind, of_shape, images; /* How many values match `usual`, and how many are images. */
};

struct inference {
    const struct inference_input *input;
    struct inferred_schema *inferred;
    struct name_index names;
    struct field_counts fields[MAX_FIELDS];
    size_t field_count;
    bool is_sparse;
};

static bool has_value(const struct item *item)
{
    return item && item->cell.bytes;
}

static bool have_same_kind(const struct item *a, const struct item *b)
{
    return has_value(a) && a->form == b->form && a->dtype == b->dtype;
}

/* `a` may be NULL, or have no value. */
static bool have_same_shape(const struct item *a, const struct item *b)
{
    if (!have_same_kind(a, b))
        return false;
    const struct shape own = item_shape(a);
    const struct shape other = item_shape(b);
    return shape_equal(&own, &other);
}

/* Computes the other members from `items`. If no item has a value, `usual` is unchanged. */
static void count_fields(struct field_counts *counts, size_t sample_count)
{
    /* Boyer and Moore's majority algorithm finds the usual kind, and then the usual shape. */
    for (int of_shape = 0; of_shape < 2; of_shape++) {
        for (size_t i = 0, lead = 0; i < sample_count; i++) {
            const struct item *item = counts->items[i];
            if (of_shape ? !have_same_kind(item, counts->usual) : !has_value(item))
                continue;
            counts->usual = lead ? counts->usual : item;
            lead = (of_shape ? have_same_shape : have_same_kind)(item, counts->usual) ? lead + 1
                                                                                      : lead - 1;
        }
    }
    for (size_t i = 0; i < sample_count; i++) {
        const struct item *item = counts->items[i];
        counts->mentions += item != NULL;
        counts->values += has_value(item);
        counts->of_kind += have_same_kind(item, counts->usual);
        counts->of_shape += have_same_shape(item, counts->usual);
        counts->images += has_value(item) && item->may_be_image;
    }
}

static bool collect(struct inference *state, struct arena *arena)
{
    const struct inference_input *input = state->input;
    for (size_t record = 0; record < input->count; record++) {
        for (size_t i = 0; i < item_count(&input->samples[record]); i++) {
            const struct item *item = item_at(&input->samples[record], i);
            const size_t number = name_index_add(&state->names, item);
            if (number == NO_FIELD)
                continue;
            struct field_counts *counts = &state->fields[number];
            if (!counts->items)
                counts->items = arena_zeros(arena, input->count * sizeof(const struct item *));
            if (!counts->items)
                return false;
            counts->items[record] = counts->usual = item;
        }
    }
    return true;
}

/* True if `some` is all of them, apart from an occasional bad record. */
static bool are_all(size_t some, size_t all)
{
    return all - some <= max_u64(all / RECORDS_PER_FAULT, all >= MIN_AGREEING_RECORDS);
}

static bool are_most(size_t some, size_t all)
{
    return all - some <= max_u64(all / 10, all >= 3);
}

static bool is_chosen(const struct field_counts *counts, const struct array_options *options)
{
    return counts->usual->chosen_role ||
           (options->label && item_is_named(counts->usual, options->label)) ||
           (options->id && item_is_named(counts->usual, options->id));
}

static int compare_field_counts(const void *a, const void *b)
{
    const struct item *own = ((const struct field_counts *)a)->usual;
    const struct item *other = ((const struct field_counts *)b)->usual;
    const int order = memcmp(own->name, other->name, min_u64(own->name_size, other->name_size));
    return order ? order
                 : (own->name_size > other->name_size) - (own->name_size < other->name_size);
}

/* Drops the fields that few records have, and sorts the rest by name. */
static void keep_common_fields(struct inference *state)
{
    const size_t total = state->input->count;
    for (size_t i = 0; i < state->names.count; i++) {
        struct field_counts counts = state->fields[i];
        count_fields(&counts, total);
        const bool is_rare = are_all(total - counts.mentions, total);
        state->is_sparse |= !counts.usual->may_vary && !is_rare && !are_most(counts.values, total);
        if (2 * counts.mentions >= total || (4 * counts.mentions >= total && counts.mentions > 1) ||
            is_chosen(&counts, state->input->options))
            state->fields[state->field_count++] = counts;
    }
    qsort(state->fields, state->field_count, sizeof *state->fields, compare_field_counts);
}

static bool declare(struct schema *schema, const struct field_counts *counts)
{
    const struct item *usual = counts->usual;
    const bool is_image = usual->form == FORM_TEXT && counts->images > 0 &&
                          2 * counts->images >= counts->of_kind && usual->strings <= 1;
    struct field *field = schema_add(schema, item_name(usual).text,
                                     is_image ? FORM_IMAGE : usual->form, usual->dtype);
    if (field && field->form == FORM_LIST)
        field->shape = item_shape(usual);
    return field != NULL;
}

static const char *hint_of(const struct inference *state, size_t index)
{
    const char *hint = state->fields[index].usual->hint;
    return hint ? hint : field_at(&state->inferred->schema, index)->name;
}

static bool has_steady_shape(const struct field_counts *counts)
{
    return !counts->usual->may_vary && are_most(counts->of_shape, counts->of_kind);
}

static bool assign_label_role(struct inference *state, size_t index)
{
    struct field *field = field_at(&state->inferred->schema, index);
    const struct field_counts *counts = &state->fields[index];
    if (field->form != FORM_LIST || !has_steady_shape(counts)) {
        const bool is_plane = field->shape.rank == 2 && !dtype_is_float(field->dtype);
        const bool is_name = field->form == FORM_TEXT && has_steady_shape(counts);
        const bool is_mask = field->form == FORM_IMAGE || is_plane;
        field->role = is_mask ? ROLE_MASK : is_name ? ROLE_LABEL : ROLE_TARGET;
        return true;
    }
    struct buffer values = {0};
    for (size_t i = 0; i < state->input->count; i++) {
        if (have_same_shape(counts->items[i], counts->usual))
            buffer_append(&values, counts->items[i]->cell.bytes, counts->items[i]->cell.size);
    }
    const struct numbers numbers = {field->dtype, values.data,
                                    values.size / dtype_size(field->dtype)};
    field->shape = counts->values ? field->shape : (struct shape){0};
    field->role = infer_label_role(field, numbers, state->input->options);
    if (field->role == ROLE_LABEL && shape_elements(&field->shape) > MAX_ONE_HOT_WIDTH)
        field->role = ROLE_TARGET;
    field->form = field->role == ROLE_LABEL ? FORM_DENSE : FORM_LIST;
    const bool has_memory = !values.failed;
    buffer_free(&values);
    return has_memory;
}

static size_t find_chosen(const struct inference *state, enum role role)
{
    for (size_t i = 0; i < state->field_count; i++) {
        if (state->fields[i].usual->chosen_role == role)
            return i;
    }
    return NO_FIELD;
}

static bool choose_label_and_id(struct inference *state, struct error *err)
{
    const struct array_options *options = state->input->options;
    struct schema *schema = &state->inferred->schema;
    size_t label = find_chosen(state, ROLE_LABEL);
    size_t id = find_chosen(state, ROLE_ID);
    for (size_t i = 0; !options->label && i < state->field_count; i++)
        copy_name(field_at(schema, i)->alias, state->fields[i].values ? hint_of(state, i) : "-");
    const bool has_label =
        label != NO_FIELD || schema_choose_label(schema, options, state->input->split, &label, err);
    for (size_t i = 0; i < state->field_count; i++)
        field_at(schema, i)->alias[0] = '\0';
    if (!has_label ||
        (options->id && id == NO_FIELD && !schema_choose(schema, "id", options->id, &id, err)))
        return false;
    if (id != NO_FIELD && id == label && options->label)
        return fail(err, "--label and --id name the same field");
    if (id != NO_FIELD)
        field_at(schema, id)->role = ROLE_ID;
    return label == NO_FIELD || label == id || assign_label_role(state, label) || fail_memory(err);
}

static int rate_as_data(const struct inference *state, size_t index)
{
    const struct array_options *options = state->input->options;
    const struct field *field = field_at(&state->inferred->schema, index);
    const char *hint = hint_of(state, index);
    if (field->role != ROLE_PLAIN || field->form == FORM_TEXT || !state->fields[index].values ||
        name_suggests_mask(hint))
        return 0;
    const bool has_shape =
        options->has_shape && shape_elements(&options->shape) == shape_elements(&field->shape);
    return 4 * (field->form == FORM_IMAGE) + 2 * name_suggests_data(hint) + has_shape;
}

static void choose_data_and_mask(struct inference *state)
{
    const struct schema *schema = &state->inferred->schema;
    size_t best = 0;
    for (size_t i = 0; i < state->field_count; i++) {
        struct field *field = field_at(schema, i);
        const bool is_plane = field->form == FORM_LIST && field->shape.rank == 2;
        if (field->role == ROLE_PLAIN && (field->form == FORM_IMAGE || is_plane) &&
            name_suggests_mask(hint_of(state, i)) &&
            schema_find_role(schema, ROLE_MASK) == NO_FIELD)
            field->role = ROLE_MASK;
        if (rate_as_data(state, i) > rate_as_data(state, best))
            best = i;
    }
    if (state->field_count > 0 && rate_as_data(state, best) > 0)
        field_at(schema, best)->role = ROLE_DATA;
}

static void set_requirements(const struct inference *state, const struct field_counts *counts,
                             struct field *field, bool *is_single)
{
    const struct inference_input *input = state->input;
    const bool is_plain = field->role == ROLE_PLAIN;
    const bool is_uniform = input->count >= MIN_AGREEING_RECORDS && !counts->usual->may_vary &&
                            are_all(counts->of_shape, input->count);
    const bool is_fixed = is_plain ? is_uniform : has_steady_shape(counts);
    const bool is_needed = !input->is_lenient || field->form == FORM_IMAGE
                               ? 2 * counts->mentions > input->count
                               : is_uniform && !state->is_sparse;
    field->is_optional = is_plain && !is_needed;
    field->has_shape = field->form == FORM_DENSE || (field->form == FORM_LIST && is_fixed);
    *is_single = field->form == FORM_IMAGE ||
                 (field->form == FORM_TEXT && is_fixed && counts->usual->strings <= 1);

    /* Flat rows take the shape of --shape, however many other rows have the wrong length. */
    const struct array_options *options = input->options;
    if (field->role == ROLE_DATA && field->form == FORM_LIST && field->shape.rank == 1 &&
        options->has_shape && shape_elements(&options->shape) == field->shape.dims[0])
        field->has_shape = true;
    if (!field->has_shape)
        field->shape = (struct shape){0};
}

/* Builds the final schema. A field that never had a value has no known kind, so it is left out
 * until a value appears. */
static void finish_schema(const struct inference *state)
{
    struct inferred_schema *inferred = state->inferred;
    size_t kept = 0;
    for (size_t i = 0; i < state->field_count; i++) {
        const struct field_counts *counts = &state->fields[i];
        struct field field = *field_at(&inferred->schema, i);
        const struct item name = {
            arena_copy(&inferred->arena, counts->usual->name, counts->usual->name_size),
            .name_size = counts->usual->name_size};
        if (!name.name || (!counts->values && field.role == ROLE_PLAIN))
            continue;
        set_requirements(state, counts, &field, &inferred->is_single[kept]);
        name_index_add(&inferred->names, &name);
        *field_at(&inferred->schema, kept++) = field;
    }
    inferred->schema.fields.size = kept * sizeof(struct field);
    schema_finish(&inferred->schema, state->input->options);
}

bool infer_schema(struct inferred_schema *inferred, const struct inference_input *input,
                  struct error *err)
{
    struct arena arena = {0};
    struct inference *state = arena_zeros(&arena, sizeof *state);
    if (!state)
        return fail_memory(err);
    state->input = input;
    state->inferred = inferred;
    bool ok = collect(state, &arena) || fail_memory(err);
    if (ok)
        keep_common_fields(state);
    for (size_t i = 0; ok && i < state->field_count; i++)
        ok = declare(&inferred->schema, &state->fields[i]) || fail_memory(err);
    /* If no record could be read, an option that names no field is not an error. */
    ok = ok && (input->count == 0 || choose_label_and_id(state, err));
    if (ok) {
        choose_data_and_mask(state);
        finish_schema(state);
    }
    arena_free(&arena);
    return ok && (!inferred->arena.failed || fail_memory(err));
}

void inferred_schema_free(struct inferred_schema *inferred)
{
    schema_free(&inferred->schema);
    arena_free(&inferred->arena);
}
