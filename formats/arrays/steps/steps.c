/* Runs the steps on a table, in this order:
 *
 *   check    gives the records their faults            roles/
 *   hash     prepares the search for duplicates        hashing.c
 *   convert  makes the values that go into shards      convert/
 *   count    adds the good records to the statistics   counting.c
 *
 * Dense columns go through a step all at once. Cells go through all steps one at a time, so that
 * each image is decoded once and only one decoded image is in memory. */
#include "formats/arrays/steps/steps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/arrays/convert/export.h"
#include "formats/arrays/family.h"

#define MAX_CONVERTED_BYTES (8 * MIB)

static void process_cell(struct table_steps *steps, const struct counter *counter,
                         size_t field_index, size_t index)
{
    struct memory_hold *hold = counter->table->hold;
    const uint64_t in_use = hold->in_use;
    struct value value;
    if (check_cell(&steps->checker, field_index, index, &value)) {
        if (steps->hasher.hashes)
            hash_value(&steps->hasher, field_index, index, &value);
        if (counter->table->dataset->export_schema)
            export_cell(&steps->converter, field_index, index, &value);
        if (convert_cell(&steps->converter, field_index, index, &value))
            measure_cell(counter, field_index, index, &value);
    }
    hold->in_use = in_use; /* The next cell uses the same buffers. */
}

/* A dense mask is handled by record too, because it is compared with its record's image. */
static bool is_handled_by_record(const struct field *field)
{
    return field->role == ROLE_MASK || field->role == ROLE_LABELS ||
           (field->form != FORM_DENSE && field->role != ROLE_LABEL && field->role != ROLE_SPLIT);
}

static void process_records(struct table_steps *steps, const struct counter *counter)
{
    const struct table *table = counter->table;
    const size_t count = field_count(&table->schema);
    const size_t data = schema_find_role(&table->schema, ROLE_DATA);
    size_t first = 0;
    while (first < count && !is_handled_by_record(field_at(&table->schema, first)))
        first++;
    if (first == count && !table->objects)
        return;
    for (size_t index = 0;
         index < table->count && !table->arena.failed && !*table->dataset->cancelled; index++) {
        if (counter->request->is_recount && !is_counted(counter, index))
            continue;
        checker_begin_record(&steps->checker);
        /* The data comes first, because the mask is compared with it. */
        if (data != NO_FIELD)
            process_cell(steps, counter, data, index);
        if (table->objects) {
            check_objects(&steps->checker, index);
            store_objects(&steps->converter, index, steps->checker.image_orientation);
        }
        for (size_t i = first; i < count; i++) {
            if (i != data && is_handled_by_record(field_at(&table->schema, i)))
                process_cell(steps, counter, i, index);
        }
        require_output_cells(&steps->converter, index);
        count_cells(counter, index);
    }
}

static void export_dense_pictures(struct table_steps *steps)
{
    const struct table *table = steps->checker.table;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        const struct field *field = field_at(&table->schema, i);
        const bool is_left = field->form == FORM_DENSE && is_exported_as_image(field) &&
                             !field_is_mapped(field, table->dataset);
        for (size_t index = 0; is_left && index < table->count && !table->arena.failed; index++) {
            const struct value value = dense_value(field, table_column(table, i), index);
            export_cell(&steps->converter, i, index, &value);
        }
    }
}

static void run_steps(struct table_steps *steps, struct table *table,
                      const struct check_request *request)
{
    const struct dataset *dataset = table->dataset;
    const bool needs_pixels = needs_hashes(dataset) || dataset->options->stats ||
                              (dataset->purpose == PURPOSE_SHARDS &&
                               (!dataset->exports || dataset->options->resize.height));
    checker_begin(&steps->checker, table, request->compute, needs_pixels);
    steps->checker.dropping_faults = request->uncounted;
    if (table->schema.boxes.kind && !table->objects)
        table->objects = arena_zeros(&table->arena, table->count * sizeof *table->objects);
    hasher_begin(&steps->hasher, table, request->compute);
    converter_begin(&steps->converter, table, request->compute);
    const struct counter counter = counter_begin(request, &steps->checker, &steps->converter);
    if (table->count > 0 && !table->arena.failed) {
        check_columns(&steps->checker);
        convert_columns(&steps->converter, steps->checker.labels);
        process_records(steps, &counter);
        if (dataset->export_schema)
            export_dense_pictures(steps);
    }
    count_columns(&counter);
}

/* The presets replace earlier ones, because a table is counted again for each side of --split. */
static void apply_presets(struct table *table, const struct check_request *request)
{
    for (size_t i = 0; request->presets && i < request->records.count; i++) {
        table->faults[i] = (table->faults[i] & ~DATASET_FAULTS) | request->presets[i];
        table->all_faults |= request->presets[i];
    }
}

/* The rows of an extra array are no records, so each kind of fault gets only one finding. */
static void report_extra_array(const struct table *table, struct buffer *notices)
{
    for (fault_set left = table->all_faults; left; left &= left - 1) {
        const enum array_fault fault = trailing_zeros(left);
        size_t index = 0;
        while (!(table->faults[index] & FAULT_BIT(fault)))
            index++;
        add_whole_finding(notices, array_fault_rules[fault],
                          "in row %" PRIu64 " of an array beside the records, %s",
                          table->first_record + index, table_message(table, index, fault));
    }
}

/* The evidence is moved, so that a table that is counted again adds none. */
static void take_evidence(struct table *table, struct array_stats *stats)
{
    const fault_set misfits =
        FAULT_BIT(FAULT_MISSING_PART) | FAULT_BIT(FAULT_WRONG_TYPE) | FAULT_BIT(FAULT_SHAPE);
    if (!table->pool.key.format)
        return;
    table->pool.has_misfits = table->all_faults & misfits;
    table->arena.failed |= table->pool.evidence.failed;
    buffer_append(&stats->pools, &table->pool, sizeof table->pool);
    if (stats->pools.failed)
        table->arena.failed = true;
    else
        table->pool = (struct pool){0};
}

void process_table(const struct check_request *request)
{
    struct table *table = request->records.decoded;
    struct array_stats *stats = request->stats;
    memset(request->faults, 0, request->records.count * sizeof *request->faults);
    if (!table)
        return;
    if (!table->steps)
        table->steps = calloc(1, sizeof *table->steps);
    if (!table->steps) {
        request->notices->failed = true;
        return;
    }
    stats->class_names = json_incref(table->schema.class_names);
    stats->class_ids = json_incref(table->schema.class_ids);
    apply_presets(table, request);
    run_steps(table->steps, table, request);
    take_evidence(table, stats);
    if (table->undecoded_field)
        copy_name(stats->undecoded_field, table->undecoded_field);
    if (table->is_extra_array)
        report_extra_array(table, request->notices);
    else if (table->all_faults)
        memcpy(request->faults, table->faults, request->records.count * sizeof *request->faults);
    request->notices->failed |= table->arena.failed || stats->groups.failed;
}

void table_steps_free(struct table_steps *steps)
{
    if (!steps)
        return;
    checker_free(&steps->checker);
    hasher_free(&steps->hasher);
    converter_free(&steps->converter);
    free(steps);
}

unsigned affordable_workers(const struct dataset *dataset, unsigned wanted,
                            unsigned waiting_batches)
{
    const uint64_t size =
        dataset->output_schema ? dataset->output_schema->with_answers.record_bytes : 0;
    if (size <= MAX_CONVERTED_BYTES)
        return wanted;
    const uint64_t count = dataset->picture_budget->pool / (size * (waiting_batches + 1));
    return (unsigned)min_u64(wanted, max_u64(count, 1));
}

size_t table_capacity(const struct dataset *dataset, uint64_t record_size)
{
    /* Resizing may make the converted records far larger than the stored ones. */
    const uint64_t converted_size =
        dataset->output_schema ? dataset->output_schema->with_answers.record_bytes : 0;
    const uint64_t count = min_u64(TABLE_BYTES / max_u64(record_size, 1),
                                   MAX_CONVERTED_BYTES / max_u64(converted_size, 1));
    return max_u64(min_u64(count, MAX_TABLE_RECORDS), 1);
}
