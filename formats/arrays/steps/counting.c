/* Adds the records of a checked table to the statistics. */
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/steps/steps.h"

/* What the statistics need of a cell, whose decoded value is gone by the time it is counted. */
struct measured_cell {
    bool is_present, has_summary, is_binary;
    size_t channels;
    struct observed_value observed;
    struct summary summary;
};

struct counter counter_begin(const struct check_request *request, const struct checker *checker,
                             const struct converter *converter)
{
    struct table *table = checker->table;
    return (struct counter){
        .table = table,
        .request = request,
        .checker = checker,
        .converter = converter,
        .split_field = schema_find_role(&table->schema, ROLE_SPLIT),
        .label_field = schema_find_role(&table->schema, ROLE_LABEL),
        .cells =
            arena_zeros(&table->arena, field_count(&table->schema) * sizeof(struct measured_cell)),
    };
}

/* Returns the statistics of a record's split, with the fields in the table's order. Returns NULL
 * without memory. */
static struct group_stats *group_of(const struct counter *counter, size_t index)
{
    const struct table *table = counter->table;
    struct array_stats *stats = counter->request->stats;
    const struct split_name split =
        table_split(table, index < table->count ? counter->split_field : NO_FIELD, index);
    struct group_stats *group =
        stats_group(stats, table->is_extra_array ? NULL : table->format->priv, &split);
    if (!group || group->fields.failed)
        return NULL;
    if (group->fields.size > 0)
        return group;
    for (size_t i = 0; i < field_count(&table->schema); i++)
        buffer_append(&group->fields, &(struct field_stats){.field = *field_at(&table->schema, i)},
                      sizeof(struct field_stats));
    if (!group->columns)
        group->columns = json_incref(table->schema.columns);
    group->known_schema = table->schema.known_schema;
    group->objects.traits |= table->schema.boxes.kind ? HAS_OBJECT_FIELDS : 0;
    stats->groups.failed |= group->fields.failed;
    return group->fields.failed ? NULL : group;
}

void measure_cell(const struct counter *counter, size_t field_index, size_t index,
                  const struct value *value)
{
    const struct table *table = counter->table;
    const struct field *field = field_at(&table->schema, field_index);
    struct measured_cell *cell = &counter->cells[field_index];
    struct channels channels = field_channels(field, &value->shape);
    cell->is_present = true;
    cell->is_binary =
        table->dataset->exports && field->form == FORM_TEXT && in_prescan(table->dataset) &&
        utf8_prefix_size(value->numbers.bytes, value->numbers.count) < value->numbers.count;
    cell->has_summary =
        value->numbers.bytes && field->form != FORM_TEXT && !in_prescan(table->dataset);
    cell->observed =
        (struct observed_value){.dtype = value->numbers.dtype, .shape = upright_shape(value)};
    if (field->form == FORM_IMAGE && !counter->converter->columns[field_index].field) {
        /* Grey and RGB images can share a tensor. Any other count of bands is part of the shape. */
        const size_t bands = value->shape.dims[2];
        const bool is_usual = bands == 1 || bands == 3;
        cell->observed.shape.rank = is_usual ? 2 : 3;
        channels.count = is_usual || (cell->has_summary && bands <= MAX_CHANNELS) ? bands : 1;
        channels.plane = 1;
    }
    cell->channels = channels.count;
    if (table->members && table->members[index] && in_prescan(table->dataset))
        copy_name(cell->observed.file, table->members[index]);
    if (cell->has_summary)
        cell->summary = numeric_summarize(counter->request->compute, value->numbers, channels);
}

static void count_image(const struct counter *counter, size_t field_index, size_t index,
                        struct image_stats *stats)
{
    const struct table *table = counter->table;
    const struct geometry *stored = &counter->checker->image;
    const bool swaps = orientation_swaps_sides(counter->checker->image_orientation);
    const char *file = table_column(table, field_index)->cells[index].name;
    struct named_image image = {.width = swaps ? stored->height : stored->width,
                                .height = swaps ? stored->width : stored->height};
    copy_name(image.name, table->members && table->members[index] ? table->members[index]
                          : file                                  ? file
                                                                  : "an image");
    image_stats_add(stats, &image, stored->channels == 1);
}

static void count_mask(const struct checker *checker, struct group_stats *group)
{
    const struct buffer *bins = &checker->mask_bins;
    histogram_merge(&group->mask_values, &checker->mask_values);
    group->masks.count++;
    group->masks.in_rgb += checker->mask_channels == 3;
    group->masks.with_255_alone += mask_has_255_alone(&checker->mask_values);
    for (size_t i = 0; i < BUFFER_COUNT(bins, struct bin); i++)
        histogram_add(&group->masks.presence, BUFFER_ITEMS(bins, struct bin)[i].value, 1);
}

static void count_numbers(const struct counter *counter, struct group_stats *group,
                          size_t field_index, const int64_t *labels, size_t count, bool counted)
{
    const struct field *field = field_at(&counter->table->schema, field_index);
    label_stats_add(&group->labels,
                    &(struct label_run){.field = field,
                                        .classes = dataset_classes(counter->table->dataset, field),
                                        .labels = labels,
                                        .count = count,
                                        .is_counted = counted});
}

static void count_label_list(const struct counter *counter, struct group_stats *group, bool counted)
{
    const struct checker *checker = counter->checker;
    count_numbers(counter, group, schema_find_role(&counter->table->schema, ROLE_LABELS),
                  BUFFER_ITEMS(&checker->listed_labels, int64_t),
                  BUFFER_COUNT(&checker->listed_labels, int64_t), counted);
    for (size_t i = 0; i < strings_count(&checker->listed_names); i++)
        counter->table->arena.failed |=
            !label_stats_add_name(&group->labels, strings_get(&checker->listed_names, i), counted);
}

static void count_objects(const struct counter *counter, struct group_stats *group, size_t index)
{
    struct table *table = counter->table;
    const struct object_list *list = &table->objects[index];
    object_stats_add(&group->objects, list, is_counted(counter, index));
    for (size_t i = 0; counter->label_field == NO_FIELD && i < list->count; i++) {
        const struct object *object = &list->items[i];
        const bool counted = is_counted(counter, index) && object_is_kept(object);
        if (object->label != NO_CLASS && !object->is_invalid)
            count_numbers(counter, group, table->schema.boxes.label.field, &object->label, 1,
                          counted);
        else if (object->name && list->are_named && !table->dataset->class_numbers)
            table->arena.failed |= !label_stats_add_name(&group->labels, object->name, counted);
    }
}

void count_cells(const struct counter *counter, size_t index)
{
    const struct table *table = counter->table;
    struct group_stats *group = is_counted(counter, index) ? group_of(counter, index) : NULL;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        struct measured_cell *cell = &counter->cells[i];
        if (group && cell->is_present)
            field_stats_add(group_field(group, i), &cell->observed, 1, cell->channels,
                            cell->has_summary ? &cell->summary : NULL);
        if (group && cell->is_present)
            group_field(group, i)->is_binary |= cell->is_binary;
        if (group && cell->is_present && field_at(&table->schema, i)->role == ROLE_DATA &&
            field_at(&table->schema, i)->form == FORM_IMAGE)
            count_image(counter, i, index, &group->images);
        cell->is_present = false;
    }
    const struct checker *checker = counter->checker;
    const bool counted = group != NULL;
    group = group ? group : group_of(counter, index);
    if (!group)
        return;
    if (counted && checker->mask_values.used > 0)
        count_mask(checker, group);
    else if (table->faults[index] & FAULT_BIT(FAULT_LABEL_RANGE))
        histogram_merge(&group->rejected_labels, &checker->mask_values);
    if (checker->listed_labels.size > 0 || checker->listed_names.size > 0)
        count_label_list(counter, group, counted);
    if (table->objects)
        count_objects(counter, group, index);
}

static void count_dense(const struct counter *counter, size_t field_index,
                        struct field_stats *stats, size_t first, size_t count)
{
    const struct checked_field *checked = &counter->checker->fields[field_index];
    const struct output_column *output = &counter->converter->columns[field_index];
    const uint8_t *values = output->field ? output->values : checked->column->values;
    const struct observed_value observed = {
        .dtype = output->field ? output->field->dtype : checked->field->dtype,
        .shape = output->field ? output->field->shape : checked->field->shape};
    const struct channels channels = field_channels(checked->field, &observed.shape);
    const size_t width = shape_elements(&observed.shape);
    /* The checker has already summarised the whole column as it was read. */
    struct summary summary = checked->summary;
    if (values && (values != checked->column->values || count != counter->table->count))
        summary = numeric_summarize(
            counter->request->compute,
            (struct numbers){observed.dtype, values + first * width * dtype_size(observed.dtype),
                             count * width},
            channels);
    field_stats_add(stats, &observed, count, channels.count, values ? &summary : NULL);
}

/* The class names of bad records are kept too, so that dropping them renumbers no class. */
static void count_labels(const struct counter *counter, struct group_stats *group, size_t first,
                         size_t end)
{
    struct label_stats *stats = &group->labels;
    const int64_t *labels = counter->checker->labels;
    struct table *table = counter->table;
    const struct checked_field *checked = &counter->checker->fields[counter->label_field];
    const bool counted = is_counted(counter, first);
    if (labels)
        count_numbers(counter, group, counter->label_field, labels + first, end - first, counted);
    for (size_t i = first; !labels && checked->column->cells && i < end; i++) {
        const struct cell *cell = &checked->column->cells[i];
        const fault_set garbled = FAULT_BIT(FAULT_ROW_LENGTH) | FAULT_BIT(FAULT_RECORD_CORRUPT) |
                                  FAULT_BIT(FAULT_WRONG_TYPE);
        if (!cell->bytes || table->faults[i] & garbled)
            continue;
        json_t *known = json_object_getn(stats->names, (const char *)cell->bytes, cell->size);
        json_integer_set(known, json_integer_value(known) + counted);
        const char *name = known ? NULL : arena_copy(&table->arena, cell->bytes, cell->size);
        table->arena.failed |= name && !label_stats_add_name(stats, name, counted);
    }
}

/* Returns the largest of the fields that are a network's input, or NULL. A writer fills small side
 * arrays such as weights or ids beforehand, so their values say nothing about its progress. */
static const struct checked_field *find_largest_input(const struct counter *counter)
{
    const struct checked_field *largest = NULL;
    for (size_t i = 0; i < field_count(&counter->table->schema); i++) {
        const struct checked_field *checked = &counter->checker->fields[i];
        if (!checked->column->values || field_is_ground_truth(checked->field) ||
            checked->field->role == ROLE_ID)
            continue;
        if (checked->field->role == ROLE_DATA)
            return checked;
        if (!largest || field_size(checked->field) > field_size(largest->field))
            largest = checked;
    }
    return largest;
}

static bool is_all_zero(const struct checked_field *checked, size_t index)
{
    return all_zero(dense_value(checked->field, checked->column, index).numbers.bytes,
                    field_size(checked->field));
}

/* Returns a bit for each data version among the records. */
static uint64_t versions_of(const struct table *table, size_t first, size_t end)
{
    const struct known_schema *known_schema = usable_known_schema(table);
    uint64_t versions = 0;
    unsigned version;
    for (size_t i = first; known_schema && known_schema->version && i < end; i++)
        versions |= known_schema->version(table, i, &version) ? UINT64_C(1) << version : 0;
    return versions;
}

/* Gathers the evidence for `zero-tail`. */
static void count_zero_rows(const struct counter *counter, struct group_stats *group, size_t first,
                            size_t end)
{
    const size_t max_sampled_rows = 64;
    const struct checked_field *input = find_largest_input(counter);
    if (!input)
        return;
    size_t tail = end;
    while (tail > first && is_all_zero(input, tail - 1))
        tail--;
    group->zero_tail = end - tail + (tail == first ? group->zero_tail : 0);
    /* The step is odd, so that it does not always meet the same ply of games or frame of clips. */
    for (size_t i = first; i < tail; i += (tail - first) / max_sampled_rows | 1) {
        group->sampled_rows++;
        group->sampled_zero_rows += is_all_zero(input, i);
    }
}

/* Keeps what a report needs to suggest an option, in case the records are right after all. */
static void count_rejected(const struct counter *counter, struct group_stats *group, size_t first,
                           size_t end)
{
    const fault_set *faults = counter->table->faults;
    for (size_t i = first; i < end; i++) {
        if (faults[i] & FAULT_BIT(FAULT_LABEL_RANGE) && counter->checker->labels)
            histogram_add(&group->rejected_labels, counter->checker->labels[i], 1);
        if (!(faults[i] & (FAULT_BIT(FAULT_NON_FINITE) | FAULT_BIT(FAULT_BLANK_CELL))))
            continue;
        for (size_t j = 0;
             j < min_u64(group_field_count(group), field_count(&counter->table->schema)); j++) {
            const struct checked_field *checked = &counter->checker->fields[j];
            if (!checked->column->values || !dtype_is_float(checked->field->dtype) ||
                checked->expected->allows_nan || group_field(group, j)->has_non_finite)
                continue;
            const struct numbers numbers = dense_value(checked->field, checked->column, i).numbers;
            group_field(group, j)->has_non_finite =
                numeric_find_non_finite(numbers) < numbers.count;
        }
    }
}

/* Counts a run: neighbouring records of one split, of which either all or none are counted. */
static void count_run(const struct counter *counter, size_t first, size_t end)
{
    struct group_stats *group = group_of(counter, first);
    if (!group)
        return;
    if (group->format && group->format->is_preallocated && !counter->table->dataset->is_one_batch)
        count_zero_rows(counter, group, first, end);
    group->rows += end - first;
    if (counter->label_field != NO_FIELD)
        count_labels(counter, group, first, end);
    if (!is_counted(counter, first)) {
        count_rejected(counter, group, first, end);
        return;
    }
    group->records += end - first;
    group->versions |= versions_of(counter->table, first, end);
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field *field = counter->checker->fields[i].field;
        if (field->form == FORM_DENSE && !field_is_mapped(field, counter->table->dataset))
            count_dense(counter, i, group_field(group, i), first, end - first);
    }
}

static bool continues_run(const struct counter *counter, size_t index)
{
    const struct table *table = counter->table;
    return is_counted(counter, index) == is_counted(counter, index - 1) &&
           (counter->split_field == NO_FIELD ||
            strcmp(table_split(table, counter->split_field, index).text,
                   table_split(table, counter->split_field, index - 1).text) == 0);
}

void count_columns(const struct counter *counter)
{
    const struct table *table = counter->table;
    /* An input with no records still reports its fields. */
    if (table->count == 0 && counter->split_field == NO_FIELD)
        group_of(counter, 0);
    struct group_stats *group = table->count ? group_of(counter, 0) : NULL;
    if (group)
        play_stats_merge(&group->play, &counter->checker->play_stats);
    const bool is_one_run =
        counter->split_field == NO_FIELD && !(table->all_faults & counter->request->uncounted);
    for (size_t first = 0, end = 0; first < table->count && !table->arena.failed; first = end) {
        end = is_one_run ? table->count : first + 1;
        while (end < table->count && continues_run(counter, end))
            end++;
        count_run(counter, first, end);
    }
}
