/* Checks a table: its columns, then its cells, and then counts the records that have passed. */
#include "formats/arrays/table_check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"

/* Where the statistics of one table go. */
struct counter {
    struct table_check *table_check;
    const struct check_request *request;
    size_t split_field, label_field;
};

void table_check_free(struct table_check *table_check)
{
    if (!table_check)
        return;
    image_decoder_free(&table_check->decoder);
    buffer_free(&table_check->pictures[0]);
    buffer_free(&table_check->pictures[1]);
    buffer_free(&table_check->scratch);
    histogram_free(&table_check->mask_values);
    free(table_check);
}

static struct table_check *begin(struct table *table, struct compute *compute)
{
    if (!table->table_check)
        table->table_check = calloc(1, sizeof *table->table_check);
    struct table_check *table_check = table->table_check;
    struct field_state *field_states =
        arena_zeros(&table->arena, field_count(&table->schema) * sizeof *field_states);
    if (!table_check || !field_states)
        return NULL;
    table_check->table = table;
    table_check->compute = compute;
    table_check->field_states = field_states;
    table_check->labels = NULL;
    table_check->hashes = NULL;
    table_check->shard_schema = NULL;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        field_states[i].field = field_at(&table->schema, i);
        field_states[i].column = table_column(table, i);
        field_states[i].expected =
            field_expectation(field_states[i].field, table->dataset->options);
    }
    return table_check;
}

/* Its fields are in the table's order. NULL without memory. */
static struct group_stats *group_of(const struct counter *counter, size_t index)
{
    const struct table *table = counter->table_check->table;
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
    stats->groups.failed |= group->fields.failed;
    return group->fields.failed ? NULL : group;
}

static bool is_counted(const struct counter *counter, size_t index)
{
    return !(counter->table_check->table->faults[index] & counter->request->uncounted);
}

static bool is_taken_by_record(const struct field_state *field_state)
{
    const enum role role = field_state->field->role;
    return role == ROLE_MASK ||
           (field_state->field->form != FORM_DENSE && role != ROLE_LABEL && role != ROLE_SPLIT);
}

static void check_record(const struct counter *counter, size_t index)
{
    struct table_check *table_check = counter->table_check;
    const size_t count = field_count(&table_check->table->schema);
    if (counter->request->is_recount && !is_counted(counter, index))
        return;
    table_check->image.height = 0;
    histogram_free(&table_check->mask_values);
    /* A mask follows its image. */
    for (int is_data = 1; is_data >= 0; is_data--) {
        for (struct field_state *field_state = table_check->field_states;
             field_state < table_check->field_states + count; field_state++) {
            if ((field_state->field->role == ROLE_DATA) == is_data &&
                (is_data || is_taken_by_record(field_state))) {
                field_state->is_observed = false;
                check_cell(table_check, field_state, index);
            }
        }
    }
    for (const struct field_state *field_state = table_check->field_states;
         field_state < table_check->field_states + count; field_state++) {
        const bool is_unmade = field_state->made_cells && !field_state->made_cells[index].bytes &&
                               !field_state->output_field->is_ragged;
        if (is_unmade && !(table_check->table->faults[index] & ARRAY_UNWRITABLE))
            table_fault(table_check->table, index, FAULT_MISSING_PART,
                        "\"%s\" is missing, and the shards need it", field_state->field->name);
    }

    struct group_stats *group = is_counted(counter, index) ? group_of(counter, index) : NULL;
    for (size_t i = 0; group && i < count; i++) {
        const struct field_state *field_state = &table_check->field_states[i];
        if (field_state->is_observed)
            field_stats_add(group_field(group, i), &field_state->observed_value, 1,
                            field_state->channels,
                            field_state->has_values ? &field_state->summary : NULL);
    }
    if (group)
        histogram_merge(&group->mask_values, &table_check->mask_values);
    else if (table_check->table->faults[index] & FAULT_BIT(FAULT_LABEL_RANGE) &&
             (group = group_of(counter, index)))
        histogram_merge(&group->rejected_labels, &table_check->mask_values);
}

static void count_column(struct table_check *table_check, const struct field_state *field_state,
                         struct field_stats *stats, size_t first, size_t count)
{
    const struct field *field = field_state->field;
    const uint8_t *values =
        field_state->output_field ? field_state->made_values : field_state->column->values;
    const struct observed_value observed_value = {
        field_state->output_field ? field_state->output_field->dtype : field->dtype,
        field_state->output_field ? field_state->output_field->shape : field->shape, ""};
    const struct channels channels = channels_of(field, &observed_value.shape);
    const size_t width = shape_elements(&observed_value.shape);
    struct summary summary = field_state->summary;
    const bool is_as_prefiltered =
        values == field_state->column->values && count == table_check->table->count;
    if (values && !is_as_prefiltered)
        summary = numeric_summarize(
            table_check->compute,
            (struct numbers){observed_value.dtype,
                             values + first * width * dtype_size(observed_value.dtype),
                             count * width},
            channels);
    field_stats_add(stats, &observed_value, count, channels.count, values ? &summary : NULL);
}

/* Bad records name their classes too, so that dropping them renumbers nothing. */
static void count_labels(const struct counter *counter, struct label_stats *stats, size_t first,
                         size_t end)
{
    const struct table_check *table_check = counter->table_check;
    struct table *table = table_check->table;
    const struct field_state *field_state = &table_check->field_states[counter->label_field];
    const uint64_t classes = dataset_classes(table->dataset, field_state->field);
    const bool counted = is_counted(counter, first);
    for (size_t i = first; table_check->labels && i < end; i++) {
        const int64_t label = table_check->labels[i];
        const bool is_ignored = label_is_ignored(field_state->field, label);
        stats->at_limit += classes && (uint64_t)label == classes && !is_ignored;
        stats->ignored += counted && is_ignored;
        if (!classes && label >= 0 && !is_ignored)
            histogram_add(&stats->unbounded, label, 1);
        if (counted && !is_ignored)
            label_stats_add(stats, label);
    }
    for (size_t i = first; !table_check->labels && field_state->column->cells && i < end; i++) {
        const struct cell *cell = &field_state->column->cells[i];
        const fault_set garbled = FAULT_BIT(FAULT_ROW_LENGTH) | FAULT_BIT(FAULT_RECORD_CORRUPT) |
                                  FAULT_BIT(FAULT_WRONG_TYPE);
        const char *name = cell->bytes && !(table->faults[i] & garbled)
                               ? arena_copy(&table->arena, cell->bytes, cell->size)
                               : NULL;
        table->arena.failed |= name && !label_stats_add_name(stats, name, counted);
    }
}

/* Returns the largest of the fields that are a network's input, or NULL. A writer fills small side
 * arrays such as weights or ids beforehand, so their values say nothing about what it has written.
 */
static const struct field_state *find_largest_input(const struct table_check *table_check)
{
    const struct field_state *largest = NULL;
    for (size_t i = 0; i < field_count(&table_check->table->schema); i++) {
        const struct field_state *state = &table_check->field_states[i];
        if (!state->column->values || field_is_answer(state->field) ||
            state->field->role == ROLE_ID)
            continue;
        if (state->field->role == ROLE_DATA)
            return state;
        if (!largest || field_size(state->field) > field_size(largest->field))
            largest = state;
    }
    return largest;
}

static bool is_blank(const struct field_state *state, size_t index)
{
    return all_zero(dense_value(state, index).numbers.bytes, field_size(state->field));
}

/* NULL in a census, which reads only some columns. */
static const struct known_schema *known_schema_of(const struct table *table)
{
    return in_prescan(table->dataset) ? NULL : table->schema.known_schema;
}

static uint64_t versions_of(const struct table *table, size_t first, size_t end)
{
    const struct known_schema *known_schema = known_schema_of(table);
    uint64_t versions = 0;
    unsigned version;
    for (size_t i = first; known_schema && known_schema->version && i < end; i++)
        versions |= known_schema->version(table, i, &version) ? UINT64_C(1) << version : 0;
    return versions;
}

static void count_zero_rows(const struct table_check *table_check, struct group_stats *group,
                            size_t first, size_t end)
{
    const size_t most_samples = 64;
    const struct field_state *input = find_largest_input(table_check);
    if (!input)
        return;
    size_t tail = end;
    while (tail > first && is_blank(input, tail - 1))
        tail--;
    group->zero_tail = end - tail + (tail == first ? group->zero_tail : 0);
    /* The step is odd, so that it does not keep to one ply of games or one frame of clips. */
    for (size_t i = first; i < tail; i += (tail - first) / most_samples | 1) {
        group->sampled_rows++;
        group->sampled_zero_rows += is_blank(input, i);
    }
}

/* Keeps what a report needs to suggest an option, in case the records are right after all. */
static void count_rejected(const struct table_check *table_check, struct group_stats *group,
                           size_t first, size_t end)
{
    const fault_set *faults = table_check->table->faults;
    for (size_t i = first; i < end; i++) {
        if (faults[i] & FAULT_BIT(FAULT_LABEL_RANGE) && table_check->labels)
            histogram_add(&group->rejected_labels, table_check->labels[i], 1);
        if (!(faults[i] & (FAULT_BIT(FAULT_NON_FINITE) | FAULT_BIT(FAULT_BLANK_CELL))))
            continue;
        for (size_t j = 0;
             j < min_u64(group_field_count(group), field_count(&table_check->table->schema)); j++) {
            const struct field_state *field_state = &table_check->field_states[j];
            if (!field_state->column->values || !dtype_is_float(field_state->field->dtype) ||
                field_state->expected->allows_nan || group_field(group, j)->has_non_finite)
                continue;
            const struct numbers numbers = dense_value(field_state, i).numbers;
            group_field(group, j)->has_non_finite =
                numeric_find_non_finite(numbers) < numbers.count;
        }
    }
}

/* Takes records of one split that are all counted, or all not. */
static void count_run(const struct counter *counter, size_t first, size_t end)
{
    struct table_check *table_check = counter->table_check;
    struct group_stats *group = group_of(counter, first);
    if (!group)
        return;
    if (group->format && group->format->is_preallocated)
        count_zero_rows(table_check, group, first, end);
    group->rows += end - first;
    if (counter->label_field != NO_FIELD)
        count_labels(counter, &group->labels, first, end);
    if (!is_counted(counter, first)) {
        count_rejected(table_check, group, first, end);
        return;
    }
    group->records += end - first;
    group->versions |= versions_of(table_check->table, first, end);
    for (size_t i = 0; i < group_field_count(group); i++) {
        if (table_check->field_states[i].field->form == FORM_DENSE)
            count_column(table_check, &table_check->field_states[i], group_field(group, i), first,
                         end - first);
    }
}

static bool goes_on_run(const struct counter *counter, size_t index)
{
    const struct table *table = counter->table_check->table;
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

static void check_all_records(struct table_check *table_check, const struct check_request *request)
{
    struct table *table = table_check->table;
    const struct counter counter = {table_check, request,
                                    schema_find_role(&table->schema, ROLE_SPLIT),
                                    schema_find_role(&table->schema, ROLE_LABEL)};
    take_presets(table, request);
    if (needs_hashes(table->dataset))
        begin_hashes(table_check);
    if (table->dataset->output_schema && !table->is_extra_array)
        assign_output_fields(table_check);
    bool has_cells = false;
    for (size_t i = 0; table->count > 0 && i < field_count(&table->schema); i++) {
        struct field_state *field_state = &table_check->field_states[i];
        if (field_state->column->values)
            check_column(table_check, field_state);
        if (field_state->field->role == ROLE_LABEL)
            check_labels(table_check, field_state);
        if (field_state->output_field && !table->arena.failed)
            convert_column(table_check, field_state);
        has_cells |= is_taken_by_record(field_state);
    }
    if (known_schema_of(table) && table->count > 0 && !table->arena.failed)
        known_schema_of(table)->check_whole(table);
    for (size_t i = 0;
         has_cells && i < table->count && !table->arena.failed && !*table->dataset->cancelled; i++)
        check_record(&counter, i);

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

static void report_extra_array(const struct table *table, struct buffer *scoped_findings)
{
    for (fault_set left = table->all_faults; left; left &= left - 1) {
        const enum array_fault fault = trailing_zeros(left);
        size_t index = 0;
        while (!(table->faults[index] & FAULT_BIT(fault)))
            index++;
        add_whole_finding(scoped_findings, array_fault_rules[fault],
                          "in row %" PRIu64 " of an array beside the records, %s",
                          table->first_record + index, table_message(table, index, fault));
    }
}

void check_table(const struct check_request *request)
{
    struct table *table = request->records.decoded;
    struct array_stats *stats = request->stats;
    struct table_check *table_check = table ? begin(table, request->compute) : NULL;
    memset(request->faults, 0, request->records.count * sizeof *request->faults);
    if (table_check) {
        stats->class_names = json_incref(table->schema.class_names);
        check_all_records(table_check, request);
        if (table->is_extra_array)
            report_extra_array(table, request->scoped_findings);
        else if (table->all_faults)
            memcpy(request->faults, table->faults,
                   request->records.count * sizeof *request->faults);
    }
    request->scoped_findings->failed |=
        table && (!table_check || table->arena.failed || stats->groups.failed);
}

void describe_table_fault(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out)
{
    (void)format;
    buffer_print(out, table_message(records->decoded, index, trailing_zeros(fault)));
}

void locate_table_record(const struct records *records, size_t index, fault_set fault,
                         struct location *place)
{
    const struct table *table = records->decoded;
    (void)fault;
    place->member = table->members ? table->members[index] : NULL;
    place->line = table->lines ? table->lines[index] : 0;
}
