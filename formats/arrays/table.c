#include "formats/arrays/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "formats/arrays/table_check.h"

#define MAX_WRITTEN_BYTES (8 * MIB)

enum {
    /* Of one fault in a batch. No report lists more. */
    MAX_WORDED = 100,
};

struct complaint {
    uint32_t earlier; /* About the same record: its index plus one, or 0. */
    enum array_fault fault;
    size_t words;
};

static void table_free(void *state)
{
    struct table *table = state;
    table_check_free(table->table_check);
    schema_free(&table->schema);
    buffer_free(&table->stored);
    buffer_free(&table->starts);
    buffer_free(&table->columns);
    buffer_free(&table->complaints);
    buffer_free(&table->words);
    arena_free(&table->arena);
    free(table);
}

size_t table_capacity(const struct dataset *dataset, uint64_t record_size)
{
    /* Resizing may make records far larger. */
    const uint64_t written =
        dataset->output_schema ? dataset->output_schema->whole.record_bytes : 0;
    const uint64_t count =
        min_u64(TABLE_BYTES / max_u64(record_size, 1), MAX_WRITTEN_BYTES / max_u64(written, 1));
    return max_u64(min_u64(count, MAX_TABLE_RECORDS), 1);
}

struct table *table_begin(struct batch *batch, const struct format *format,
                          const struct dataset *dataset, const struct schema *schema,
                          const char *split)
{
    struct table *table = workspace_state(batch, sizeof *table, table_free);
    if (!table || !schema_copy(&table->schema, schema))
        return NULL;
    const size_t size = field_count(schema) * sizeof(struct column);
    void *columns = buffer_reuse(&table->columns, size);
    if (!columns)
        return NULL;
    memset(columns, 0, size);
    memset(table->worded, 0, sizeof table->worded);
    arena_reset(&table->arena);
    table->format = format;
    table->dataset = dataset;
    table->split = split && *split ? split : NULL;
    table->count = table->stored.size = table->starts.size = 0;
    table->complaints.size = table->words.size = 0;
    table->is_extra_array = false;
    table->members = NULL;
    table->lines = NULL;
    table->faults = NULL;
    table->all_faults = 0;
    table->priv = NULL;

    return table;
}

bool table_set_count(struct table *table, size_t count)
{
    table->faults = arena_zeros(&table->arena, count * sizeof *table->faults);
    table->last_complaints = arena_allocate(&table->arena, count * sizeof(uint32_t));
    table->count = table->arena.failed ? 0 : count;
    return !table->arena.failed;
}

uint8_t *table_make_values(struct table *table, size_t field)
{
    uint8_t *values =
        arena_zeros(&table->arena, table->count * field_size(field_at(&table->schema, field)));
    table_column(table, field)->values = values;
    return values;
}

struct cell *table_make_cells(struct table *table, size_t field)
{
    struct cell *cells = arena_zeros(&table->arena, table->count * sizeof *cells);
    table_column(table, field)->cells = cells;
    return cells;
}

size_t table_add_field(struct table *table, const char *name, enum form form, enum dtype dtype)
{
    const size_t index = field_count(&table->schema);
    if (index >= MAX_FIELDS)
        return NO_FIELD;
    buffer_append(&table->columns, &(struct column){0}, sizeof(struct column));
    struct field *field =
        table->columns.failed ? NULL : schema_add(&table->schema, name, form, dtype);
    table->arena.failed |= !field;
    if (!field)
        return NO_FIELD;
    field->is_optional = true;
    schema_settle(&table->schema, table->dataset->options);
    return table_make_cells(table, index) ? index : NO_FIELD;
}

static void complain(struct table *table, size_t index, enum array_fault fault, const char *format,
                     va_list args) __attribute__((format(printf, 4, 0)));

static void complain(struct table *table, size_t index, enum array_fault fault, const char *format,
                     va_list args)
{
    if (table->faults[index] & FAULT_BIT(fault))
        return;
    if (!table->faults[index])
        table->last_complaints[index] = 0;
    table->faults[index] |= FAULT_BIT(fault);
    table->all_faults |= FAULT_BIT(fault);

    /* Fields are judged one after another, so a later complaint may be about an earlier record. */
    uint32_t *furthest = &table->furthest_worded[fault];
    if (table->worded[fault] >= MAX_WORDED && index > *furthest &&
        !table->dataset->wants_every_message)
        return;
    *furthest = table->worded[fault]++ ? (uint32_t)max_u64(*furthest, index) : (uint32_t)index;
    const struct complaint complaint = {table->last_complaints[index], fault, table->words.size};
    if (table->lines)
        buffer_printf(&table->words, "line %" PRIu64 ": ", table->lines[index]);
    buffer_vprintf(&table->words, format, args);
    buffer_append(&table->words, "", 1);
    buffer_append(&table->complaints, &complaint, sizeof complaint);
    table->arena.failed |= table->words.failed || table->complaints.failed;
    if (!table->arena.failed)
        table->last_complaints[index] =
            (uint32_t)BUFFER_COUNT(&table->complaints, struct complaint);
}

void table_complain(struct table *table, size_t index, enum rule rule, const char *format, ...)
{
    enum array_fault fault = ARRAY_FAULT_COUNT - 1;
    for (enum array_fault at = fault; at > FAULT_UNREADABLE; at--)
        fault = array_fault_rules[at] == rule ? at : fault;
    va_list args;
    va_start(args, format);
    complain(table, index, array_fault_rules[fault] == rule ? fault : FAULT_UNREADABLE, format,
             args);
    va_end(args);
}

void table_fault(struct table *table, size_t index, enum array_fault fault, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(table, index, fault, format, args);
    va_end(args);
}

const char *table_message(const struct table *table, size_t index, enum array_fault fault)
{
    for (uint32_t at = table->last_complaints[index]; at > 0;) {
        const struct complaint *complaint =
            &BUFFER_ITEMS(&table->complaints, struct complaint)[at - 1];
        if (complaint->fault == fault)
            return (const char *)table->words.data + complaint->words;
        at = complaint->earlier;
    }
    return rule_info(array_fault_rules[fault])->summary;
}

struct split_name table_split(const struct table *table, size_t split_field, size_t index)
{
    const struct cell *cells =
        split_field == NO_FIELD ? NULL : table_column(table, split_field)->cells;
    if (cells && cells[index].bytes)
        return split_of_text(cells[index].bytes, cells[index].size);
    return split_named(table->split);
}

static void load_stream(struct table *table, size_t index, struct stream *stream, uint64_t size,
                        struct cell *cell)
{
    if (size > MAX_RECORD) {
        table_fault(table, index, FAULT_TOO_LARGE,
                    "%s has %" PRIu64 " bytes, and the limit is 1 GiB", cell->name, size);
        return;
    }
    /* Asking for one more byte brings the verdict of an archive's checksum. */
    uint8_t *bytes = arena_allocate(&table->arena, size);
    const size_t count = bytes ? stream_read(stream, bytes, size + 1) : 0;
    struct damage damage;
    if (stream_take_damage(stream, &damage)) {
        table_complain(table, index, damage.rule, "%s: %s", cell->name, damage.message);
        return;
    }
    cell->bytes = bytes;
    cell->size = min_u64(count, size);
}

bool table_load_file(struct table *table, size_t index, const struct place *place, const char *name,
                     struct cell *cell, struct error *err)
{
    *cell = (struct cell){.name = name};
    struct stream *stream = stream_open(place, table->dataset->cancelled);
    if (stream && (place->is_part || stream->source.seekable))
        load_stream(table, index, stream, place->is_part ? place->size : stream->source.size, cell);
    else if (stream)
        cell->bytes = (const uint8_t *)""; /* A pipe or a device is taken for an empty file. */
    const int cause = stream ? stream->source.error : errno;
    const bool is_open = stream != NULL;
    stream_close(stream);
    errno = cause;
    if (is_our_failure(cause))
        return fail_errno(err, "cannot read %s", name);
    if (!is_open)
        table_fault(table, index, cause == ENOENT ? FAULT_MISSING_PART : FAULT_UNREADABLE,
                    "%s cannot be read: %s", name, errno_text(cause).text);
    return !table->arena.failed || fail_memory(err);
}
