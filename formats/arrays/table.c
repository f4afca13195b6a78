#include "formats/arrays/table.h"

#include <stdlib.h>

static void end_batch(struct table *table)
{
    if (table->release_priv)
        table->release_priv(table->priv);
    table->release_priv = NULL;
    table->priv = NULL;
}

static void table_free(void *state)
{
    struct table *table = state;
    end_batch(table);
    buffer_free(&table->named_files);
    table_steps_free(table->steps);
    schema_free(&table->schema);
    pool_free(&table->pool);
    buffer_free(&table->stored);
    buffer_free(&table->starts);
    buffer_free(&table->columns);
    buffer_free(&table->fault_memory);
    buffer_free(&table->messages);
    buffer_free(&table->message_texts);
    arena_free(&table->arena);
    free(table);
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
    memset(table->message_counts, 0, sizeof table->message_counts);
    end_batch(table);
    arena_reset(&table->arena);
    table->named_files.size = 0;
    table->format = format;
    table->dataset = dataset;
    table->hold = &batch->workspace->hold;
    table->hold->budget = dataset->picture_budget;
    table->hold->cancelled = dataset->cancelled;
    table->hold->in_use = 0;
    table->split = split && *split ? split : NULL;
    table->count = table->stored.size = table->starts.size = 0;
    table->messages.size = table->message_texts.size = 0;
    table->is_extra_array = false;
    table->members = NULL;
    table->lines = NULL;
    table->objects = NULL;
    table->faults = NULL;
    if (table->all_faults)
        table->fault_memory.size = 0;
    table->all_faults = 0;
    table->undecoded_field = NULL;
    pool_free(&table->pool);
    return table;
}

bool table_set_count(struct table *table, size_t count)
{
    struct buffer *memory = &table->fault_memory;
    const size_t missing = max_u64(count * sizeof *table->faults, memory->size) - memory->size;
    void *added = buffer_extend(memory, missing);
    if (added)
        memset(added, 0, missing);
    table->arena.failed |= !added;
    table->faults = BUFFER_ITEMS(memory, fault_set);
    table->last_messages = arena_allocate(&table->arena, count * sizeof(uint32_t));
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
    schema_finish(&table->schema, table->dataset->options);
    return table_make_cells(table, index) ? index : NO_FIELD;
}

struct split_name table_split(const struct table *table, size_t split_field, size_t index)
{
    const struct cell *cells =
        split_field == NO_FIELD ? NULL : table_column(table, split_field)->cells;
    if (cells && cells[index].bytes)
        return split_of_text(cells[index].bytes, cells[index].size);
    return split_named(table->split);
}

bool stored_value(const struct field *field, const struct column *column, size_t index,
                  struct value *value)
{
    if (column->values) {
        *value = dense_value(field, column, index);
        return true;
    }
    const struct cell *cell = column->cells ? &column->cells[index] : NULL;
    if (!cell || !cell->bytes)
        return false;
    const size_t count = cell->size / dtype_size(field->dtype);
    *value = (struct value){.numbers = {field->dtype, cell->bytes, count}, .shape = {1, {count}}};
    if (cell->shape && shape_elements(cell->shape) == count)
        value->shape = *cell->shape;
    else if (field->has_shape && shape_elements(&field->shape) == count)
        value->shape = field->shape;
    return true;
}
