/* Infers each field's presence, kind, shape and role from what most records have. */
#include "formats/arrays/samples/inferred_schema.h"

#include "base/digest.h"
#include "formats/arrays/family.h"

enum {
    RECORDS_PER_FAULT = 128,
    MAX_ONE_HOT_WIDTH = 65536,
};

/* How often, and in which forms, one field occurs. */
struct field_counts {
    struct item usual;  /* Describes the most common kind of item. It has no value. */
    struct shape shape; /* The most common shape of that kind. */
    bool is_shape_stated, is_only_image;
    uint64_t mentions, values;
    /* How many values have the usual kind, the usual shape too, and how many are images. */
    uint64_t of_kind, of_shape, images;
};

struct inference {
    const struct pool *pool;
    const struct array_options *options;
    const struct inference_rules *rules;
    struct inferred_schema *inferred;
    struct item_counts counts;
    struct name_index names;
    bool is_sparse;
    size_t field_count;
    struct field_counts fields[MAX_FIELDS];
};

static bool option_names(const char *option, const struct item *item)
{
    return option && item_is_named(item, option);
}

static bool is_named_by_option(const struct item *item, const struct array_options *options)
{
    return option_names(options->label, item) || option_names(options->data, item) ||
           option_names(options->id, item);
}

/* If most samples have one image, it is the same field whether it is a jpg or a png. The field has
 * the name that an option gives it, or else its most common name. */
static void join_only_images(struct inference *state)
{
    struct item_counts *counts = &state->counts;
    uint64_t with_one = 0, with_more = 0, best = 0;
    struct span name = {0};
    for (size_t i = 0; i < counts->count; i++) {
        const struct item_count *counted = &counts->items[i];
        if (counted->traits.flags & ITEM_IS_AMONG_IMAGES)
            with_more = max_u64(with_more, counted->count);
        if (!(counted->traits.flags & ITEM_IS_ONLY_IMAGE))
            continue;
        with_one += counted->count;
        const struct item item = item_named(counted->name);
        const bool is_named = is_named_by_option(&item, state->options) ||
                              field_expectation_named(item_name(&item).text, state->options);
        name = is_named || counted->count > best ? counted->name : name;
        best = is_named ? UINT64_MAX : max_u64(best, counted->count);
    }
    if (with_one <= with_more)
        return;
    for (size_t i = 0; i < counts->count; i++) {
        if (counts->items[i].traits.flags & ITEM_IS_ONLY_IMAGE)
            counts->items[i].name = name;
    }
    sort_item_counts(counts);
    state->inferred->image_name = name;
}

static bool is_of_kind(struct item_traits traits, const struct item *usual)
{
    return traits.form == usual->form &&
           (traits.dtype == usual->dtype || (usual->is_widened && traits.dtype == DTYPE_I64));
}

/* Finds the most common form and dtype among the items from `first` up to `end`. */
static const struct item_count *find_usual(const struct item_count *first,
                                           const struct item_count *end)
{
    uint64_t of_kind[FORM_IMAGE + 1][DTYPE_COUNT] = {0};
    for (const struct item_count *item = first; item < end; item++)
        of_kind[item->traits.form][item->traits.dtype] +=
            item->traits.flags & ITEM_HAS_VALUE ? item->count : 0;
    const struct item_count *usual = first;
    for (const struct item_count *item = first; item < end; item++) {
        if (of_kind[item->traits.form][item->traits.dtype] >
            of_kind[usual->traits.form][usual->traits.dtype])
            usual = item;
    }
    return usual;
}

/* What --expect says of a field's kind and shape overrules the majority. */
static void follow_expectation(struct field_counts *counts, const struct array_options *options)
{
    const struct expectation *expected =
        field_expectation_named(item_name(&counts->usual).text, options);
    if (!expected || counts->usual.form == FORM_IMAGE)
        return;
    if (expected->is_text || (expected->has_dtype && expected->dtype != counts->usual.dtype)) {
        counts->usual.form = expected->is_text ? FORM_TEXT : FORM_LIST;
        counts->usual.dtype = expected->is_text ? DTYPE_U8 : expected->dtype;
    }
    counts->is_shape_stated = expected->has_shape && expected->shape.rank <= 1 &&
                              shape_elements(&expected->shape) <= MAX_ONE_HOT_WIDTH;
    if (counts->is_shape_stated && shape_elements(&expected->shape) != 1)
        counts->shape = expected->shape;
}

/* Counts all but the shapes that are not scalars. */
static struct field_counts count_field(const struct inference *state, struct arena *arena,
                                       const struct item_count *first, const struct item_count *end)
{
    const struct item_count *usual = find_usual(first, end);
    struct field_counts counts = {.usual = item_named(usual->name),
                                  .is_only_image =
                                      usual->name.at == state->inferred->image_name.at};
    counts.usual.form = usual->traits.form;
    counts.usual.dtype = usual->traits.dtype;
    counts.usual.chosen_role = usual->traits.chosen_role;
    if (span_size(usual->hint) > 0)
        counts.usual.hint = arena_copy(arena, usual->hint.at, span_size(usual->hint));
    counts.usual.has_fixed_shape = usual->traits.flags & ITEM_HAS_FIXED_SHAPE;
    counts.usual.holds_classes = usual->traits.flags & ITEM_HOLDS_CLASSES;
    for (const struct item_count *item = first; state->rules->widens && item < end; item++) {
        if (item->traits.dtype == DTYPE_F64 && counts.usual.dtype == DTYPE_I64)
            counts.usual.dtype = DTYPE_F64;
    }
    follow_expectation(&counts, state->options);
    counts.usual.is_widened = state->rules->widens && counts.usual.dtype == DTYPE_F64;
    uint64_t varying = 0;
    for (const struct item_count *item = first; item < end; item++) {
        const unsigned flags = item->traits.flags;
        const uint64_t values = flags & ITEM_HAS_VALUE ? item->count : 0;
        const uint64_t of_kind = is_of_kind(item->traits, &counts.usual) ? values : 0;
        counts.mentions += item->count;
        counts.values += values;
        counts.of_kind += of_kind;
        counts.of_shape += flags & ITEM_IS_SCALAR && counts.shape.rank == 0 ? of_kind : 0;
        counts.images += flags & ITEM_MAY_BE_IMAGE ? values : 0;
        varying += flags & ITEM_MAY_VARY ? item->count : 0;
    }
    counts.usual.may_vary = 2 * varying > counts.mentions;
    return counts;
}

/* In a tie, the smaller shape wins. */
static bool is_more_usual(const struct shape_count *counted, const struct field_counts *counts)
{
    if (counts->is_shape_stated)
        return shape_equal(&counted->shape, &counts->shape);
    return counted->count != counts->of_shape
               ? counted->count > counts->of_shape
               : memcmp(&counted->shape, &counts->shape, sizeof counts->shape) < 0;
}

static void find_usual_shapes(struct inference *state)
{
    for (struct evidence_entry entry = {0};
         evidence_next(&state->pool->evidence, TOPIC_SHAPES, &entry);) {
        struct shape_count counted = unpack_shape_count(&entry);
        const struct item item = item_named(counted.name);
        const size_t index = name_index_find(&state->names, &item);
        struct field_counts *counts = index == NO_FIELD ? NULL : &state->fields[index];
        if (counts && counts->usual.is_widened)
            counted.count = count_widened_shape(&state->pool->evidence, &entry);
        if (counts && is_of_kind(counted.traits, &counts->usual) &&
            is_more_usual(&counted, counts)) {
            counts->shape = counted.shape;
            counts->of_shape = counted.count;
        }
    }
}

/* True if `some` is all of them, apart from an occasional bad record. */
static bool are_all(uint64_t some, uint64_t all)
{
    return all - min_u64(some, all) <=
           max_u64(all / RECORDS_PER_FAULT, all >= MIN_AGREEING_RECORDS);
}

static bool are_most(uint64_t some, uint64_t all)
{
    return all - min_u64(some, all) <= max_u64(all / 10, all >= 3);
}

static void keep_field(struct inference *state, const struct field_counts *counts)
{
    if (state->field_count == MAX_FIELDS)
        return;
    state->fields[state->field_count++] = *counts;
    name_index_add(&state->names, &counts->usual);
}

/* Leaves out the fields that few records have, unless their records disagree about their kind. The
 * label and the data are kept even if most records have lost them. */
static void keep_common_fields(struct inference *state, struct arena *arena)
{
    const struct item_counts *all = &state->counts;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        end = end_of_name(all, first);
        const struct field_counts counts =
            count_field(state, arena, all->items + first, all->items + end);
        const struct item_name name = item_name(&counts.usual);
        const char *hint = counts.usual.hint ? counts.usual.hint : name.text;
        const bool is_rare =
            are_all(all->samples - min_u64(counts.mentions, all->samples), all->samples);
        const bool is_essential =
            (!state->options->label && label_hint(hint) == CLEAR_LABEL) || name_suggests_data(hint);
        state->is_sparse |=
            !counts.usual.may_vary && !is_rare && !are_most(counts.values, all->samples);
        if (2 * counts.mentions >= all->samples ||
            (4 * counts.mentions >= all->samples && counts.mentions > 1) ||
            (is_essential && !is_rare) || counts.of_kind < counts.values ||
            counts.usual.chosen_role || is_named_by_option(&counts.usual, state->options))
            keep_field(state, &counts);
    }
}

/* --label and --expect together state a label that none of the records has shown. */
static void keep_stated_label(struct inference *state)
{
    const char *name = state->options->label;
    const struct expectation *expected =
        name ? field_expectation_named(name, state->options) : NULL;
    if (!expected || !(expected->has_dtype || expected->is_text) || state->pool->key.split.text[0])
        return;
    struct field_counts counts = {.usual = item_named(span_of_text(name))};
    counts.usual.form = FORM_LIST;
    follow_expectation(&counts, state->options);
    if (name_index_find(&state->names, &counts.usual) == NO_FIELD)
        keep_field(state, &counts);
}

static bool declare(struct schema *schema, const struct field_counts *counts)
{
    const struct item *usual = &counts->usual;
    const bool is_image = usual->form == FORM_TEXT && counts->images > 0 &&
                          2 * counts->images >= counts->of_kind && counts->shape.rank == 0;
    struct field *field = schema_add(schema, item_name(usual).text,
                                     is_image ? FORM_IMAGE : usual->form, usual->dtype);
    if (field && field->form == FORM_LIST)
        field->shape = counts->shape;
    if (field && (usual->chosen_role == ROLE_BOXES || usual->chosen_role == ROLE_BOX_LABELS))
        field->role = usual->chosen_role;
    return field != NULL;
}

static const char *hint_of(const struct inference *state, size_t index)
{
    const char *hint = state->fields[index].usual.hint;
    return hint ? hint : field_at(&state->inferred->schema, index)->name;
}

static bool has_steady_shape(const struct field_counts *counts)
{
    return counts->is_shape_stated || counts->usual.has_fixed_shape ||
           (!counts->usual.may_vary && are_most(counts->of_shape, counts->of_kind));
}

static void assign_label_role(struct inference *state, size_t index)
{
    struct field *field = field_at(&state->inferred->schema, index);
    const struct field_counts *counts = &state->fields[index];
    const bool is_list =
        field->form == FORM_TEXT ? state->rules->has_nulls : counts->usual.holds_classes;
    if (is_list && (counts->usual.may_vary || field->shape.rank > 0)) {
        field->role = ROLE_LABELS;
        field->list_separator = field->form == FORM_TEXT ? LIST_SEPARATOR : '\0';
        return;
    }
    if (field->form != FORM_LIST || !has_steady_shape(counts)) {
        const bool is_plane = field->shape.rank == 2 && !dtype_is_float(field->dtype);
        const bool is_name = field->form == FORM_TEXT && has_steady_shape(counts);
        const bool is_mask = field->form == FORM_IMAGE || is_plane;
        field->role = is_mask ? ROLE_MASK : is_name ? ROLE_LABEL : ROLE_TARGET;
        return;
    }
    state->inferred->label = (struct watched_label){
        span_of(counts->usual.name, counts->usual.name_size), field->dtype, field->shape};
    field->role = counts->usual.holds_classes
                      ? ROLE_LABEL
                      : choose_label_role(field, state->counts.label_counts, state->options);
    if (field->role == ROLE_LABEL && shape_elements(&field->shape) > MAX_ONE_HOT_WIDTH)
        field->role = ROLE_TARGET;
    field->form = field->role == ROLE_LABEL ? FORM_DENSE : FORM_LIST;
}

static size_t find_chosen(const struct inference *state, enum role role)
{
    for (size_t i = 0; i < state->field_count; i++) {
        if (state->fields[i].usual.chosen_role == role)
            return i;
    }
    return NO_FIELD;
}

static bool choose_label_and_id(struct inference *state, struct error *err)
{
    const struct array_options *options = state->options;
    struct schema *schema = &state->inferred->schema;
    size_t label = find_chosen(state, ROLE_LABEL);
    size_t id = find_chosen(state, ROLE_ID);
    for (size_t i = 0; !options->label && i < state->field_count; i++)
        copy_name(field_at(schema, i)->alias,
                  state->fields[i].values && field_at(schema, i)->role == ROLE_PLAIN
                      ? hint_of(state, i)
                      : "-");
    const bool has_label =
        label != NO_FIELD ||
        schema_choose_label(schema, options, state->pool->key.split.text, &label, err);
    for (size_t i = 0; i < state->field_count; i++)
        field_at(schema, i)->alias[0] = '\0';
    if (!has_label ||
        (options->id && id == NO_FIELD && !schema_choose(schema, "id", options->id, &id, err)))
        return false;
    if (id != NO_FIELD && id == label && options->label)
        return fail(err, "--label and --id name the same field");
    const size_t data = schema_find_role(schema, ROLE_DATA);
    if (data != NO_FIELD && (data == label || data == id))
        return fail(err, "--data and --%s name the same field", data == label ? "label" : "id");
    if (id != NO_FIELD)
        field_at(schema, id)->role = ROLE_ID;
    if (label != NO_FIELD && label != id)
        assign_label_role(state, label);
    return true;
}

static bool choose_named_data(const struct inference *state, struct error *err)
{
    const char *choice = state->options->data;
    size_t index;
    if (!schema_choose(&state->inferred->schema, "data", choice, &index, err))
        return false;
    struct field *field = field_at(&state->inferred->schema, index);
    if (field->form == FORM_TEXT)
        return fail(err, "--data %.200s: \"%s\" holds text or bytes, and not images or numbers",
                    choice, field->name);
    field->role = ROLE_DATA;
    return true;
}

static int rate_as_data(const struct inference *state, size_t index)
{
    const struct array_options *options = state->options;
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
    if (!state->options->data && state->field_count > 0 && rate_as_data(state, best) > 0)
        field_at(schema, best)->role = ROLE_DATA;
}

static void set_requirements(const struct inference *state, const struct field_counts *counts,
                             struct field *field, bool *is_single)
{
    const uint64_t samples = state->counts.samples;
    const bool is_plain = field->role == ROLE_PLAIN;
    const bool is_uniform = samples >= MIN_AGREEING_RECORDS && !counts->usual.may_vary &&
                            are_all(counts->of_shape, samples);
    const bool is_listed = field->role >= ROLE_BOXES && field->role <= ROLE_LABELS;
    const bool is_fixed = is_plain ? is_uniform || counts->usual.has_fixed_shape
                                   : !is_listed && has_steady_shape(counts);
    const bool is_needed = state->rules->has_columns ? counts->values == samples
                           : !state->rules->is_lenient || field->form == FORM_IMAGE
                               ? 2 * counts->mentions > samples
                               : is_uniform && !state->is_sparse;
    field->is_optional = is_plain ? !is_needed : is_listed && field->role != ROLE_LABELS;
    field->may_widen = is_plain && counts->usual.may_vary;
    field->has_shape = field->form == FORM_DENSE || (field->form == FORM_LIST && is_fixed);
    if (state->rules->has_columns && field->has_shape && counts->of_shape == samples &&
        shape_elements(&field->shape) > 0)
        field->form = FORM_DENSE;
    *is_single = field->form == FORM_IMAGE ||
                 (field->form == FORM_TEXT && is_fixed && counts->shape.rank == 0);

    /* Flat rows take the shape of --shape, however many other rows have the wrong length. */
    const struct array_options *options = state->options;
    if (field->role == ROLE_DATA && field->form == FORM_LIST && field->shape.rank == 1 &&
        options->has_shape && shape_elements(&options->shape) == field->shape.dims[0])
        field->has_shape = true;
    if (!field->has_shape)
        field->shape = (struct shape){0};
}

/* True if all records meet what the schema requires of a field. */
static bool all_records_fit(const struct inference *state, const struct field_counts *counts,
                            const struct field *field, bool is_single)
{
    const uint64_t present = field->form == FORM_IMAGE ? counts->values : counts->mentions;
    const bool is_image = counts->usual.form == FORM_IMAGE || counts->images == counts->values;
    return (field->is_optional || present >= state->counts.samples) &&
           (field->form != FORM_IMAGE || is_image) &&
           (field->has_shape || is_single ? counts->of_shape : counts->of_kind) == counts->values;
}

static void add_to_choice(const struct inference *state, const struct field_counts *counts,
                          const struct field *field, bool is_single)
{
    struct schema_choice *choice = &state->inferred->choice;
    const uint64_t traits[] = {field->role,      field->form,        field->dtype,
                               field->has_shape, field->is_optional, is_single};
    uint64_t digest =
        digest_of(counts->usual.name, counts->is_only_image ? 0 : counts->usual.name_size, 0).low;
    digest = digest_of(traits, sizeof traits, digest).low;
    digest = digest_of(field->shape.dims, field->shape.rank * sizeof(uint64_t), digest).low;
    choice->digest.whole += digest;
    if (field->role == ROLE_PLAIN)
        choice->plain_fields_fit &= all_records_fit(state, counts, field, is_single);
    else
        choice->digest.roles += digest;
}

static struct span copy_span(struct arena *arena, struct span span)
{
    const char *copy = span.at ? arena_copy(arena, span.at, span_size(span)) : NULL;
    return copy ? span_of(copy, span_size(span)) : (struct span){0};
}

/* Builds the final schema. A field that never had a value has no known kind, so it is left out
 * until a value appears. */
static void finish_schema(const struct inference *state)
{
    struct inferred_schema *inferred = state->inferred;
    size_t kept = 0;
    for (size_t i = 0; !inferred->choice.is_refused && i < state->field_count; i++) {
        const struct field_counts *counts = &state->fields[i];
        struct field field = *field_at(&inferred->schema, i);
        const struct item name = item_named(
            copy_span(&inferred->arena, span_of(counts->usual.name, counts->usual.name_size)));
        if (!name.name || (!counts->values && field.role == ROLE_PLAIN))
            continue;
        set_requirements(state, counts, &field, &inferred->is_single[kept]);
        add_to_choice(state, counts, &field, inferred->is_single[kept]);
        name_index_add(&inferred->names, &name);
        *field_at(&inferred->schema, kept++) = field;
    }
    inferred->schema.fields.size = kept * sizeof(struct field);
    schema_finish(&inferred->schema, state->options);
    inferred->image_name = copy_span(&inferred->arena, inferred->image_name);
    inferred->label.name = copy_span(&inferred->arena, inferred->label.name);

    const uint64_t rest =
        digest_of(&inferred->conventions, sizeof inferred->conventions, inferred->choice.is_refused)
            .low;
    inferred->choice.digest.whole += rest;
    inferred->choice.digest.roles += rest;
}

/* Words the options that state the label, which is what a guess most often gets wrong. */
static void advise(const struct schema *schema, struct error *advice)
{
    const size_t label = schema_find_role(schema, ROLE_LABEL);
    const size_t index = label != NO_FIELD ? label : schema_find_role(schema, ROLE_TARGET);
    if (index == NO_FIELD) {
        error_set(advice, "--expect NAME:dtype=TYPE,shape=SHAPE for the fields that differ");
        return;
    }
    const struct field *field = field_at(schema, index);
    error_set(
        advice, "--label %s --expect %s:dtype=%s%s%s%s --expect for any other field that differs",
        field->name, field->name, field->form == FORM_TEXT ? "text" : dtype_name(field->dtype),
        field->has_shape ? ",shape=" : "", field->has_shape ? shape_text(&field->shape).text : "",
        label == NO_FIELD ? " --expect target:range=.., and" : ", and --classes N, and");
}

static bool choose_fields(struct inference *state, struct arena *arena)
{
    struct inferred_schema *inferred = state->inferred;
    if (state->rules->choose_conventions)
        state->rules->choose_conventions(&state->counts, state->options, &inferred->conventions);
    join_only_images(state);
    keep_common_fields(state, arena);
    keep_stated_label(state);
    find_usual_shapes(state);
    for (size_t i = 0; i < state->field_count; i++) {
        if (!declare(&inferred->schema, &state->fields[i]))
            return false;
    }
    /* If no record could be read, an option that names no field is not an error. */
    struct schema_choice *choice = &inferred->choice;
    choice->is_refused = state->counts.samples > 0 &&
                         ((state->options->data && !choose_named_data(state, &choice->text)) ||
                          !choose_label_and_id(state, &choice->text));
    choice->plain_fields_fit = true;
    inferred->has_nulls = state->rules->has_nulls;
    choose_data_and_mask(state);
    finish_schema(state);
    if (!choice->is_refused)
        advise(&inferred->schema, &choice->text);
    return true;
}

bool infer_schema(struct inferred_schema *inferred, const struct pool *pool,
                  const struct array_options *options, struct error *err)
{
    inferred_schema_free(inferred);
    memset(inferred, 0, sizeof *inferred);
    struct arena arena = {0};
    struct inference *state = arena_allocate(&arena, sizeof *state);
    if (!state)
        return fail_memory(err);
    /* The fields are large, and each is set before it is read. */
    memset(state, 0, offsetof(struct inference, fields));
    state->pool = pool;
    state->options = options;
    state->rules = pool->key.priv;
    state->inferred = inferred;
    const bool has_memory = unpack_item_counts(&pool->evidence, &arena, &state->counts) &&
                            choose_fields(state, &arena) && !arena.failed;
    arena_free(&arena);
    return (has_memory && !inferred->arena.failed && !pool->evidence.failed) || fail_memory(err);
}

void inferred_schema_free(struct inferred_schema *inferred)
{
    schema_free(&inferred->schema);
    arena_free(&inferred->arena);
}
