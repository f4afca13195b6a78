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
    const struct election *election;
    struct pattern *pattern;
    struct name_index names;
    struct poll polls[MOST_FIELDS];
    size_t poll_count;
    bool is_sparse;
};

static bool collect(struct count *count, struct arena *arena)
{
    const struct election *election = count->election;
    for (size_t voter = 0; voter < election->count; voter++) {
        for (size_t i = 0; i < item_count(&election->voters[voter]); i++) {
            const struct item *item = item_at(&election->voters[voter], i);
            const size_t number = name_index_add(&count->names, item);
            if (number == NO_FIELD)
                continue;
            struct poll *poll = &count->polls[number];
            if (!poll->items)
                poll->items = arena_zeros(arena, election->count * sizeof(const struct item *));
            if (!poll->items)
                return false;
            poll->items[voter] = poll->usual = item;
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

static bool is_chosen(const struct poll *poll, const struct array_options *options)
{
    return poll->usual->chosen_role ||
           (options->label && item_is_named(poll->usual, options->label)) ||
           (options->id && item_is_named(poll->usual, options->id));
}

static int compare_polls(const void *a, const void *b)
{
    const struct item *own = ((const struct poll *)a)->usual;
    const struct item *other = ((const struct poll *)b)->usual;
    const int order = memcmp(own->name, other->name, min_u64(own->name_size, other->name_size));
    return order ? order
                 : (own->name_size > other->name_size) - (own->name_size < other->name_size);
}

/* Keeps the names that are no strays, in the order of their bytes. */
static void shortlist(struct count *count)
{
    const size_t voters = count->election->count;
    for (size_t i = 0; i < count->names.count; i++) {
        struct poll poll = count->polls[i];
        poll_tally(&poll, voters);
        const bool is_stray = are_all(voters - poll.mentions, voters);
        count->is_sparse |= !poll.usual->may_vary && !is_stray && !are_most(poll.values, voters);
        if (2 * poll.mentions >= voters || (4 * poll.mentions >= voters && poll.mentions > 1) ||
            is_chosen(&poll, count->election->options))
            count->polls[count->poll_count++] = poll;
    }
    qsort(count->polls, count->poll_count, sizeof *count->polls, compare_polls);
}

static bool declare(struct schema *schema, const struct poll *poll)
{
    const struct item *usual = poll->usual;
    const bool is_image = usual->form == FORM_TEXT && poll->images > 0 &&
                          2 * poll->images >= poll->of_kind && usual->strings <= 1;
    struct field *field = schema_add(schema, item_name(usual).text,
                                     is_image ? FORM_IMAGE : usual->form, usual->dtype);
    if (field && field->form == FORM_LIST)
        field->shape = item_shape(usual);
    return field != NULL;
}

static const char *hint_of(const struct count *count, size_t index)
{
    const char *hint = count->polls[index].usual->hint;
    return hint ? hint : field_at(&count->pattern->schema, index)->name;
}

static bool has_steady_shape(const struct poll *poll)
{
    return !poll->usual->may_vary && are_most(poll->of_shape, poll->of_kind);
}

static bool make_answer(struct count *count, size_t index)
{
    struct field *field = field_at(&count->pattern->schema, index);
    const struct poll *poll = &count->polls[index];
    if (field->form != FORM_LIST || !has_steady_shape(poll)) {
        const bool is_plane = field->shape.rank == 2 && !dtype_is_float(field->dtype);
        const bool is_name = field->form == FORM_TEXT && has_steady_shape(poll);
        const bool is_mask = field->form == FORM_IMAGE || is_plane;
        field->role = is_mask ? ROLE_MASK : is_name ? ROLE_LABEL : ROLE_TARGET;
        return true;
    }
    struct buffer values = {0};
    for (size_t i = 0; i < count->election->count; i++) {
        if (have_one_shape(poll->items[i], poll->usual))
            buffer_append(&values, poll->items[i]->cell.bytes, poll->items[i]->cell.size);
    }
    const struct numbers numbers = {field->dtype, values.data,
                                    values.size / dtype_size(field->dtype)};
    field->shape = poll->values ? field->shape : (struct shape){0};
    field->role = role_of_answers(field, numbers, count->election->options);
    if (field->role == ROLE_LABEL && shape_elements(&field->shape) > WIDEST_ONE_HOT)
        field->role = ROLE_TARGET;
    field->form = field->role == ROLE_LABEL ? FORM_DENSE : FORM_LIST;
    const bool has_memory = !values.failed;
    buffer_free(&values);
    return has_memory;
}

static size_t find_chosen(const struct count *count, enum role role)
{
    for (size_t i = 0; i < count->poll_count; i++) {
        if (count->polls[i].usual->chosen_role == role)
            return i;
    }
    return NO_FIELD;
}

static bool choose_label_and_id(struct count *count, struct error *err)
{
    const struct array_options *options = count->election->options;
    struct schema *schema = &count->pattern->schema;
    size_t label = find_chosen(count, ROLE_LABEL);
    size_t id = find_chosen(count, ROLE_ID);
    for (size_t i = 0; !options->label && i < count->poll_count; i++)
        copy_name(field_at(schema, i)->alias, count->polls[i].values ? hint_of(count, i) : "-");
    const bool has_label =
        label != NO_FIELD ||
        schema_choose_label(schema, options, count->election->split, &label, err);
    for (size_t i = 0; i < count->poll_count; i++)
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
    const struct array_options *options = count->election->options;
    const struct field *field = field_at(&count->pattern->schema, index);
    const char *hint = hint_of(count, index);
    if (field->role != ROLE_PLAIN || field->form == FORM_TEXT || !count->polls[index].values ||
        name_suggests_mask(hint))
        return 0;
    const bool has_shape =
        options->has_shape && shape_elements(&options->shape) == shape_elements(&field->shape);
    return 4 * (field->form == FORM_IMAGE) + 2 * name_suggests_data(hint) + has_shape;
}

static void choose_data_and_mask(struct count *count)
{
    const struct schema *schema = &count->pattern->schema;
    size_t best = 0;
    for (size_t i = 0; i < count->poll_count; i++) {
        struct field *field = field_at(schema, i);
        const bool is_plane = field->form == FORM_LIST && field->shape.rank == 2;
        if (field->role == ROLE_PLAIN && (field->form == FORM_IMAGE || is_plane) &&
            name_suggests_mask(hint_of(count, i)) &&
            schema_find_role(schema, ROLE_MASK) == NO_FIELD)
            field->role = ROLE_MASK;
        if (aptness_as_data(count, i) > aptness_as_data(count, best))
            best = i;
    }
    if (count->poll_count > 0 && aptness_as_data(count, best) > 0)
        field_at(schema, best)->role = ROLE_DATA;
}

static void settle_demands(const struct count *count, const struct poll *poll, struct field *field,
                           bool *is_single)
{
    const struct election *election = count->election;
    const bool is_plain = field->role == ROLE_PLAIN;
    const bool is_uniform = election->count >= QUORUM && !poll->usual->may_vary &&
                            are_all(poll->of_shape, election->count);
    const bool is_fixed = is_plain ? is_uniform : has_steady_shape(poll);
    const bool is_needed = !election->is_lenient || field->form == FORM_IMAGE
                               ? 2 * poll->mentions > election->count
                               : is_uniform && !count->is_sparse;
    field->is_optional = is_plain && !is_needed;
    field->has_shape = field->form == FORM_DENSE || (field->form == FORM_LIST && is_fixed);
    *is_single = field->form == FORM_IMAGE ||
                 (field->form == FORM_TEXT && is_fixed && poll->usual->strings <= 1);

    /* So that flat rows take on the shape of --shape, however many others are wrong. */
    const struct array_options *options = election->options;
    if (field->role == ROLE_DATA && field->form == FORM_LIST && field->shape.rank == 1 &&
        options->has_shape && shape_elements(&options->shape) == field->shape.dims[0])
        field->has_shape = true;
    if (!field->has_shape)
        field->shape = (struct shape){0};
}

/* A field of which no value was seen has no known kind, and is left to appear later. */
static void conclude(const struct count *count)
{
    struct pattern *pattern = count->pattern;
    size_t kept = 0;
    for (size_t i = 0; i < count->poll_count; i++) {
        const struct poll *poll = &count->polls[i];
        struct field field = *field_at(&pattern->schema, i);
        const struct item name = {
            arena_copy(&pattern->arena, poll->usual->name, poll->usual->name_size),
            .name_size = poll->usual->name_size};
        if (!name.name || (!poll->values && field.role == ROLE_PLAIN))
            continue;
        settle_demands(count, poll, &field, &pattern->is_single[kept]);
        name_index_add(&pattern->names, &name);
        *field_at(&pattern->schema, kept++) = field;
    }
    pattern->schema.fields.size = kept * sizeof(struct field);
    schema_settle(&pattern->schema, count->election->options);
}

bool pattern_elect(struct pattern *pattern, const struct election *election, struct error *err)
{
    struct arena arena = {0};
    struct count *count = arena_zeros(&arena, sizeof *count);
    if (!count)
        return fail_memory(err);
    count->election = election;
    count->pattern = pattern;
    bool going = collect(count, &arena) || fail_memory(err);
    if (going)
        shortlist(count);
    for (size_t i = 0; going && i < count->poll_count; i++)
        going = declare(&pattern->schema, &count->polls[i]) || fail_memory(err);
    /* Where nothing could be read, the options are not to blame. */
    going = going && (election->count == 0 || choose_label_and_id(count, err));
    if (going) {
        choose_data_and_mask(count);
        conclude(count);
    }
    arena_free(&arena);
    return going && (!pattern->arena.failed || fail_memory(err));
}

void pattern_free(struct pattern *pattern)
{
    schema_free(&pattern->schema);
    arena_free(&pattern->arena);
}
