#include "formats/arrays/samples/item_counts.h"

#include <stdlib.h>

enum {
    MAX_COUNTED_NAME = 1024, /* A field with a longer name is optional, and gets no role. */
    /* The keys of TOPIC_COUNTS are one byte: an `enum label_count`, or one of these. */
    SAMPLES = LABEL_COUNTS,
    OPAQUE_SAMPLES,
    NAMED_SAMPLES,
};

_Static_assert(DTYPE_COUNT <= 16, "exact_dtypes has a bit for each dtype");

/* The key of an item in TOPIC_NAMES. Only the used part of `text` belongs to it. */
struct name_key {
    struct item_traits traits;
    uint8_t hint_size;
    char text[NAME_SIZE + MAX_COUNTED_NAME]; /* The hint, and then the name. */
};

/* The key of a value in TOPIC_SHAPES. */
struct shape_key {
    uint8_t form, dtype, rank;
    char text[sizeof(uint64_t[MAX_RANK]) + MAX_COUNTED_NAME]; /* The sizes, and then the name. */
};

static void end_name(struct sample_counter *counter, const struct item_run *run)
{
    if (run->of_name == 0 || span_size(run->name) > MAX_COUNTED_NAME)
        return;
    struct name_key key;
    key.traits = run->traits;
    key.hint_size = run->hint ? (uint8_t)strnlen(run->hint, NAME_SIZE - 1) : 0;
    char *end = mempcpy(key.text, run->hint ? run->hint : "", key.hint_size);
    end = mempcpy(end, run->name.at, span_size(run->name));
    count_key(&counter->names, (struct span){(uint8_t *)&key, (uint8_t *)end}, run->of_name);
}

static void end_shape(struct sample_counter *counter, const struct item_run *run)
{
    if ((run->traits.flags & (ITEM_HAS_VALUE | ITEM_IS_SCALAR)) != ITEM_HAS_VALUE ||
        span_size(run->name) > MAX_COUNTED_NAME)
        return;
    const uint64_t length =
        run->traits.form == FORM_LIST ? run->size / dtype_size(run->traits.dtype) : run->size;
    struct shape_key key;
    key.form = run->traits.form;
    key.dtype = run->traits.dtype;
    key.rank = run->shape ? (uint8_t)run->shape->rank : 1;
    char *end =
        mempcpy(key.text, run->shape ? run->shape->dims : &length, key.rank * sizeof length);
    end = mempcpy(end, run->name.at, span_size(run->name));
    count_key(&counter->shapes, (struct span){(uint8_t *)&key, (uint8_t *)end}, run->of_shape);
}

static bool is_label(const struct item *item, const struct watched_label *label)
{
    if (item->form != FORM_LIST || !item->cell.bytes ||
        (item->dtype != label->dtype && !item->is_widened) || !label->name.at ||
        !item_has_name(item, label->name))
        return false;
    const struct shape shape = item_shape(item);
    return shape_equal(&shape, &label->shape);
}

static void count_item(struct sample_counter *counter, const struct item *item,
                       struct item_run *run, unsigned image_flag)
{
    const struct cell *cell = &item->cell;
    const bool is_list = item->form == FORM_LIST;
    const size_t size = is_list ? cell->size : item->strings;
    const bool is_scalar = cell->shape ? cell->shape->rank == 0
                           : is_list   ? size == dtype_size(item->dtype)
                                       : size <= 1;
    const struct item_traits traits = {
        (uint8_t)item->form,
        (uint8_t)item->dtype,
        (uint8_t)item->chosen_role,
        item->clues,
        (uint16_t)item->exact_dtypes,
        (uint16_t)((cell->bytes ? ITEM_HAS_VALUE : 0) | is_scalar * ITEM_IS_SCALAR |
                   item->may_be_image * ITEM_MAY_BE_IMAGE | item->may_vary * ITEM_MAY_VARY |
                   item->has_fixed_shape * ITEM_HAS_FIXED_SHAPE |
                   item->holds_classes * ITEM_HOLDS_CLASSES | item->is_bare_image * image_flag),
        item->column};
    const bool has_same_name = run->of_name > 0 &&
                               memcmp(&traits, &run->traits, sizeof traits) == 0 &&
                               item_has_name(item, run->name);
    const bool has_same_shape = has_same_name && size == run->size &&
                                (cell->shape && run->shape ? shape_equal(cell->shape, run->shape)
                                                           : cell->shape == run->shape);
    if (!has_same_shape) {
        end_shape(counter, run);
        if (!has_same_name)
            end_name(counter, run);
        *run = (struct item_run){traits,
                                 span_of(item->name, item->name_size),
                                 item->hint,
                                 size,
                                 cell->shape,
                                 .of_name = has_same_name ? run->of_name : 0,
                                 .is_label = is_label(item, counter->label)};
    }
    run->of_name++;
    run->of_shape++;
}

static void begin_counting(struct sample_counter *counter)
{
    counter->names.evidence = counter->shapes.evidence = counter->evidence;
    counter->names.topic = TOPIC_NAMES;
    counter->shapes.topic = TOPIC_SHAPES;
}

static struct numbers numbers_of(const struct item *item, uint64_t count)
{
    return (struct numbers){item->dtype, item->cell.bytes,
                            count * (item->cell.size / dtype_size(item->dtype))};
}

void count_column(struct sample_counter *counter, const struct item *item, uint64_t count)
{
    struct item_run run = {0};
    begin_counting(counter);
    count_item(counter, item, &run, 0);
    run.of_name = run.of_shape = count;
    end_name(counter, &run);
    end_shape(counter, &run);
    if (run.is_label)
        count_label_column(counter->label_counts, numbers_of(item, count), &counter->label->shape);
}

void count_sample(struct sample_counter *counter, const struct sample *sample)
{
    counter->opaque_samples += sample->is_opaque;
    if (sample->is_discarded)
        return;
    begin_counting(counter);
    counter->samples++;
    counter->named_samples += !sample->is_opaque;
    const unsigned image_flag =
        sample->bare_images == 1 ? ITEM_IS_ONLY_IMAGE : ITEM_IS_AMONG_IMAGES;
    for (size_t i = 0; i < item_count(sample); i++) {
        struct item_run *run = &counter->runs[i % COUNT_OF(counter->runs)];
        count_item(counter, item_at(sample, i), run, image_flag);
        if (run->is_label)
            count_label(counter->label_counts, numbers_of(item_at(sample, i), 1),
                        &counter->label->shape);
    }
}

static void add_count(struct schema_evidence *evidence, uint8_t key, uint64_t count)
{
    evidence_add(evidence, TOPIC_COUNTS, span_of(&key, 1), count);
}

static uint64_t count_under(const struct schema_evidence *evidence, uint8_t key)
{
    return evidence_count(evidence, TOPIC_COUNTS, span_of(&key, 1));
}

void sample_counter_end(struct sample_counter *counter)
{
    for (size_t i = 0; i < COUNT_OF(counter->runs); i++) {
        end_name(counter, &counter->runs[i]);
        end_shape(counter, &counter->runs[i]);
    }
    add_count(counter->evidence, SAMPLES, counter->samples);
    add_count(counter->evidence, OPAQUE_SAMPLES, counter->opaque_samples);
    add_count(counter->evidence, NAMED_SAMPLES, counter->named_samples);
    for (size_t i = 0; i < LABEL_COUNTS; i++)
        add_count(counter->evidence, (uint8_t)i, counter->label_counts[i]);
}

static int compare_names(struct span a, struct span b)
{
    const int order = memcmp(a.at, b.at, min_u64(span_size(a), span_size(b)));
    return order ? order : (span_size(a) > span_size(b)) - (span_size(a) < span_size(b));
}

static int compare_item_counts(const void *a, const void *b)
{
    const struct item_count *own = a;
    const struct item_count *other = b;
    const int order = own->traits.column != other->traits.column
                          ? own->traits.column - other->traits.column
                          : compare_names(own->name, other->name);
    return order ? order : memcmp(&own->traits, &other->traits, sizeof own->traits);
}

void sort_item_counts(struct item_counts *counts)
{
    qsort(counts->items, counts->count, sizeof *counts->items, compare_item_counts);
}

size_t end_of_name(const struct item_counts *counts, size_t first)
{
    size_t end = first + 1;
    while (end < counts->count &&
           compare_names(counts->items[end].name, counts->items[first].name) == 0)
        end++;
    return end;
}

bool unpack_item_counts(const struct schema_evidence *evidence, struct arena *arena,
                        struct item_counts *counts)
{
    const size_t room = json_object_size(evidence->topics[TOPIC_NAMES]) + 1;
    *counts = (struct item_counts){.items = arena_allocate(arena, room * sizeof *counts->items),
                                   .samples = count_under(evidence, SAMPLES),
                                   .opaque_samples = count_under(evidence, OPAQUE_SAMPLES),
                                   .named_samples = count_under(evidence, NAMED_SAMPLES)};
    if (!counts->items)
        return false;
    for (size_t i = 0; i < LABEL_COUNTS; i++)
        counts->label_counts[i] = count_under(evidence, (uint8_t)i);
    for (struct evidence_entry entry = {0}; evidence_next(evidence, TOPIC_NAMES, &entry);) {
        struct item_count *item = &counts->items[counts->count++];
        memcpy(&item->traits, entry.key.at, sizeof item->traits);
        item->hint = span_of(entry.key.at + offsetof(struct name_key, text),
                             entry.key.at[offsetof(struct name_key, hint_size)]);
        item->name = (struct span){item->hint.end, entry.key.end};
        item->count = entry.count;
    }
    sort_item_counts(counts);
    return true;
}

struct shape_count unpack_shape_count(const struct evidence_entry *entry)
{
    struct shape_key key;
    memcpy(&key, entry->key.at, span_size(entry->key));
    struct shape_count counted = {.traits = {.form = key.form, .dtype = key.dtype},
                                  .shape.rank = key.rank,
                                  .count = entry->count};
    const size_t size = key.rank * sizeof(uint64_t);
    memcpy(counted.shape.dims, key.text, size);
    counted.name =
        (struct span){entry->key.at + offsetof(struct shape_key, text) + size, entry->key.end};
    return counted;
}

uint64_t count_widened_shape(const struct schema_evidence *evidence,
                             const struct evidence_entry *entry)
{
    struct shape_key key;
    const struct span bytes =
        span_of(memcpy(&key, entry->key.at, span_size(entry->key)), span_size(entry->key));
    key.dtype = DTYPE_I64;
    const uint64_t whole = evidence_count(evidence, TOPIC_SHAPES, bytes);
    key.dtype = DTYPE_F64;
    return whole + evidence_count(evidence, TOPIC_SHAPES, bytes);
}
