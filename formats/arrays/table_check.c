/* Checks a table: its columns, then its cells, and then counts the records that have passed. */
#include "formats/arrays/table_check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"

/* Where the statistics of one table go. */
struct counter {
    struct inspection *inspection;
    const struct check_request *request;
    size_t split_field, label_field;
};

void inspection_free(struct inspection *inspection)
{
    if (!inspection)
        return;
    image_decoder_free(&inspection->decoder);
    buffer_free(&inspection->pictures[0]);
    buffer_free(&inspection->pictures[1]);
    buffer_free(&inspection->scratch);
    histogram_free(&inspection->mask_values);
    free(inspection);
}

static struct inspection *begin(struct table *table, struct compute *compute)
{
    if (!table->inspection)
        table->inspection = calloc(1, sizeof *table->inspection);
    struct inspection *inspection = table->inspection;
    struct chore *chores = arena_zeros(&table->arena, field_count(&table->schema) * sizeof *chores);
    if (!inspection || !chores)
        return NULL;
    inspection->table = table;
    inspection->compute = compute;
    inspection->chores = chores;
    inspection->labels = NULL;
    inspection->identities = NULL;
    inspection->shard_schema = NULL;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        chores[i].field = field_at(&table->schema, i);
        chores[i].column = table_column(table, i);
        chores[i].expected = field_expectation(chores[i].field, table->dataset->options);
    }
    return inspection;
}

/* Its fields are in the table's order. NULL without memory. */
static struct group_stats *group_of(const struct counter *counter, size_t index)
{
    const struct table *table = counter->inspection->table;
    struct array_stats *stats = counter->request->stats;
    const struct split_name split =
        table_split(table, index < table->count ? counter->split_field : NO_FIELD, index);
    struct group_stats *group =
        stats_group(stats, table->is_aside ? NULL : table->format->detail, &split);
    if (!group || group->fields.failed)
        return NULL;
    if (group->fields.size > 0)
        return group;
    for (size_t i = 0; i < field_count(&table->schema); i++)
        buffer_append(&group->fields, &(struct field_stats){.field = *field_at(&table->schema, i)},
                      sizeof(struct field_stats));
    if (!group->columns)
        group->columns = json_incref(table->schema.columns);
    group->domain = table->schema.domain;
    stats->groups.failed |= group->fields.failed;
    return group->fields.failed ? NULL : group;
}

static bool is_counted(const struct counter *counter, size_t index)
{
    return !(counter->inspection->table->faults[index] & counter->request->uncounted);
}

static bool is_taken_by_record(const struct chore *chore)
{
    const enum role role = chore->field->role;
    return role == ROLE_MASK ||
           (chore->field->form != FORM_DENSE && role != ROLE_LABEL && role != ROLE_SPLIT);
}

static void inspect_record(const struct counter *counter, size_t index)
{
    struct inspection *inspection = counter->inspection;
    const size_t count = field_count(&inspection->table->schema);
    if (counter->request->is_recount && !is_counted(counter, index))
        return;
    inspection->image.height = 0;
    histogram_free(&inspection->mask_values);
    /* A mask follows its image. */
    for (int is_data = 1; is_data >= 0; is_data--) {
        for (struct chore *chore = inspection->chores; chore < inspection->chores + count;
             chore++) {
            if ((chore->field->role == ROLE_DATA) == is_data &&
                (is_data || is_taken_by_record(chore))) {
                chore->is_sighted = false;
                inspect_cell(inspection, chore, index);
            }
        }
    }
    for (const struct chore *chore = inspection->chores; chore < inspection->chores + count;
         chore++) {
        const bool is_unmade =
            chore->made_cells && !chore->made_cells[index].bytes && !chore->product->is_ragged;
        if (is_unmade && !(inspection->table->faults[index] & ARRAY_UNWRITABLE))
            table_fault(inspection->table, index, FAULT_MISSING_PART,
                        "\"%s\" is missing, and the shards need it", chore->field->name);
    }

    struct group_stats *group = is_counted(counter, index) ? group_of(counter, index) : NULL;
    for (size_t i = 0; group && i < count; i++) {
        const struct chore *chore = &inspection->chores[i];
        if (chore->is_sighted)
            field_stats_add(group_field(group, i), &chore->sighting, 1, chore->channels,
                            chore->has_values ? &chore->summary : NULL);
    }
    if (group)
        histogram_merge(&group->mask_values, &inspection->mask_values);
    else if (inspection->table->faults[index] & FAULT_BIT(FAULT_LABEL_RANGE) &&
             (group = group_of(counter, index)))
        histogram_merge(&group->rejected_labels, &inspection->mask_values);
}

static void count_column(struct inspection *inspection, const struct chore *chore,
                         struct field_stats *stats, size_t first, size_t count)
{
    const struct field *field = chore->field;
    const uint8_t *values = chore->product ? chore->made_values : chore->column->values;
    const struct sighting sighting = {chore->product ? chore->product->dtype : field->dtype,
                                      chore->product ? chore->product->shape : field->shape, ""};
    const struct channels channels = channels_of(field, &sighting.shape);
    const size_t width = shape_elements(&sighting.shape);
    struct summary summary = chore->summary;
    const bool is_as_screened =
        values == chore->column->values && count == inspection->table->count;
    if (values && !is_as_screened)
        summary = numeric_summarize(
            inspection->compute,
            (struct numbers){sighting.dtype, values + first * width * dtype_size(sighting.dtype),
                             count * width},
            channels);
    field_stats_add(stats, &sighting, count, channels.count, values ? &summary : NULL);
}

/* Bad records name their classes too, so that dropping them renumbers nothing. */
static void count_labels(const struct counter *counter, struct label_stats *stats, size_t first,
                         size_t end)
{
    const struct inspection *inspection = counter->inspection;
    struct table *table = inspection->table;
    const struct chore *chore = &inspection->chores[counter->label_field];
    const uint64_t classes = dataset_classes(table->dataset, chore->field);
    const bool counted = is_counted(counter, first);
    for (size_t i = first; inspection->labels && i < end; i++) {
        const int64_t label = inspection->labels[i];
        const bool is_ignored = label_is_ignored(chore->field, label);
        stats->at_limit += classes && (uint64_t)label == classes && !is_ignored;
        stats->ignored += counted && is_ignored;
        if (!classes && label >= 0 && !is_ignored)
            histogram_add(&stats->unbounded, label, 1);
        if (counted && !is_ignored)
            label_stats_add(stats, label);
    }
    for (size_t i = first; !inspection->labels && chore->column->cells && i < end; i++) {
        const struct cell *cell = &chore->column->cells[i];
        const fault_set garbled = FAULT_BIT(FAULT_ROW_LENGTH) | FAULT_BIT(FAULT_RECORD_CORRUPT) |
                                  FAULT_BIT(FAULT_WRONG_TYPE);
        const char *name = cell->bytes && !(table->faults[i] & garbled)
                               ? arena_copy(&table->arena, cell->bytes, cell->size)
                               : NULL;
        table->arena.failed |= name && !label_stats_add_name(stats, name, counted);
    }
}

static bool is_blank(const struct inspection *inspection, size_t index)
{
    bool has_values = false;
    for (size_t i = 0; i < field_count(&inspection->table->schema); i++) {
        const struct chore *chore = &inspection->chores[i];
        if (!chore->column->values || field_is_answer(chore->field) ||
            chore->field->role == ROLE_ID)
            continue;
        if (!all_zero(dense_value(chore, index).numbers.bytes, field_size(chore->field)))
            return false;
        has_values = true;
    }
    return has_values;
}

/* NULL in a census, which reads only some columns. */
static const struct domain *domain_of(const struct table *table)
{
    return in_prescan(table->dataset) ? NULL : table->schema.domain;
}

static uint64_t versions_of(const struct table *table, size_t first, size_t end)
{
    const struct domain *domain = domain_of(table);
    uint64_t versions = 0;
    unsigned version;
    for (size_t i = first; domain && domain->version && i < end; i++)
        versions |= domain->version(table, i, &version) ? UINT64_C(1) << version : 0;
    return versions;
}

static void count_zero_rows(const struct inspection *inspection, struct group_stats *group,
                            size_t first, size_t end)
{
    const size_t most_samples = 64;
    size_t tail = end;
    while (tail > first && is_blank(inspection, tail - 1))
        tail--;
    group->zero_tail = end - tail + (tail == first ? group->zero_tail : 0);
    /* The step is odd, so that it does not keep to one ply of games or one frame of clips. */
    for (size_t i = first; i < tail; i += (tail - first) / most_samples | 1) {
        group->sampled_rows++;
        group->sampled_zero_rows += is_blank(inspection, i);
    }
}

/* Keeps what a report needs to suggest an option, in case the records are right after all. */
static void count_rejected(const struct inspection *inspection, struct group_stats *group,
                           size_t first, size_t end)
{
    const fault_set *faults = inspection->table->faults;
    for (size_t i = first; i < end; i++) {
        if (faults[i] & FAULT_BIT(FAULT_LABEL_RANGE) && inspection->labels)
            histogram_add(&group->rejected_labels, inspection->labels[i], 1);
        if (!(faults[i] & (FAULT_BIT(FAULT_NON_FINITE) | FAULT_BIT(FAULT_BLANK_CELL))))
            continue;
        for (size_t j = 0;
             j < min_u64(group_field_count(group), field_count(&inspection->table->schema)); j++) {
            const struct chore *chore = &inspection->chores[j];
            if (!chore->column->values || !dtype_is_float(chore->field->dtype) ||
                chore->expected->allows_nan || group_field(group, j)->has_non_finite)
                continue;
            const struct numbers numbers = dense_value(chore, i).numbers;
            group_field(group, j)->has_non_finite =
                numeric_find_non_finite(numbers) < numbers.count;
        }
    }
}

/* Takes records of one split that are all counted, or all not. */
static void count_run(const struct counter *counter, size_t first, size_t end)
{
    struct inspection *inspection = counter->inspection;
    struct group_stats *group = group_of(counter, first);
    if (!group)
        return;
    if (group->format && group->format->is_preallocated)
        count_zero_rows(inspection, group, first, end);
    group->rows += end - first;
    if (counter->label_field != NO_FIELD)
        count_labels(counter, &group->labels, first, end);
    if (!is_counted(counter, first)) {
        count_rejected(inspection, group, first, end);
        return;
    }
    group->records += end - first;
    group->versions |= versions_of(inspection->table, first, end);
    for (size_t i = 0; i < group_field_count(group); i++) {
        if (inspection->chores[i].field->form == FORM_DENSE)
            count_column(inspection, &inspection->chores[i], group_field(group, i), first,
                         end - first);
    }
}

static bool goes_on_run(const struct counter *counter, size_t index)
{
    const struct table *table = counter->inspection->table;
    return is_counted(counter, index) == is_counted(counter, index - 1) &&
           (counter->split_field == NO_FIELD ||
            strcmp(table_split(table, counter->split_field, index).text,
                   table_split(table, counter->split_field, index - 1).text) == 0);
}

/* A table is checked once more for each side of a split. */
static void take_presets(struct table *table, const struct check_request *request)
{
    for (size_t i = 0; request->presets && i < request->records.count; i++) {
        table->faults[i] = (table->faults[i] & ~DATASET_FAULTS) | request->presets[i];
        table->all_faults |= request->presets[i];
    }
}

static void inspect(struct inspection *inspection, const struct check_request *request)
{
    struct table *table = inspection->table;
    const struct counter counter = {inspection, request,
                                    schema_find_role(&table->schema, ROLE_SPLIT),
                                    schema_find_role(&table->schema, ROLE_LABEL)};
    take_presets(table, request);
    if (needs_hashes(table->dataset))
        begin_identities(inspection);
    if (table->dataset->recipe && !table->is_aside)
        assign_products(inspection);
    bool has_cells = false;
    for (size_t i = 0; table->count > 0 && i < field_count(&table->schema); i++) {
        struct chore *chore = &inspection->chores[i];
        if (chore->column->values)
            judge_column(inspection, chore);
        if (chore->field->role == ROLE_LABEL)
            judge_labels(inspection, chore);
        if (chore->product && !table->arena.failed)
            convert_column(inspection, chore);
        has_cells |= is_taken_by_record(chore);
    }
    if (domain_of(table) && table->count > 0 && !table->arena.failed)
        domain_of(table)->judge(table);
    for (size_t i = 0;
         has_cells && i < table->count && !table->arena.failed && !*table->dataset->cancelled; i++)
        inspect_record(&counter, i);

    /* An input of no records still shows its fields. */
    if (table->count == 0 && counter.split_field == NO_FIELD)
        group_of(&counter, 0);
    const bool is_one_run =
        counter.split_field == NO_FIELD && !(table->all_faults & request->uncounted);
    for (size_t first = 0, end = 0; first < table->count && !table->arena.failed; first = end) {
        for (end = is_one_run ? table->count : first + 1;
             end < table->count && goes_on_run(&counter, end);)
            end++;
        count_run(&counter, first, end);
    }
}

static void remark_on_aside(const struct table *table, struct buffer *remarks)
{
    for (fault_set left = table->all_faults; left; left &= left - 1) {
        const enum array_fault fault = trailing_zeros(left);
        size_t index = 0;
        while (!(table->faults[index] & FAULT_BIT(fault)))
            index++;
        remark_whole(remarks, array_fault_rules[fault],
                     "in row %" PRIu64 " of an array beside the records, %s",
                     table->first_record + index, table_message(table, index, fault));
    }
}

void check_table(const struct check_request *request)
{
    struct table *table = request->records.decoded;
    struct array_stats *stats = request->stats;
    struct inspection *inspection = table ? begin(table, request->compute) : NULL;
    memset(request->faults, 0, request->records.count * sizeof *request->faults);
    if (inspection) {
        stats->class_names = json_incref(table->schema.class_names);
        inspect(inspection, request);
        if (table->is_aside)
            remark_on_aside(table, request->remarks);
        else if (table->all_faults)
            memcpy(request->faults, table->faults,
                   request->records.count * sizeof *request->faults);
    }
    request->remarks->failed |=
        table && (!inspection || table->arena.failed || stats->groups.failed);
}

void describe_table_fault(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out)
{
    (void)format;
    buffer_print(out, table_message(records->decoded, index, trailing_zeros(fault)));
}

void locate_table_record(const struct records *records, size_t index, fault_set fault,
                         struct whereabouts *place)
{
    const struct table *table = records->decoded;
    (void)fault;
    place->member = table->members ? table->members[index] : NULL;
    place->line = table->lines ? table->lines[index] : 0;
}
