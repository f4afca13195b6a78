#include "formats/shards/rows.h"

struct column_cursor {
    const uint8_t *next;
    struct buffer gathered;
    uint64_t length; /* For offsets, the ragged length of the current row or whole section. */
};

static struct column_cursor *cursors_of(const struct section_rows *rows)
{
    return BUFFER_ITEMS(&rows->columns, struct column_cursor);
}

static size_t cursor_count(const struct section_rows *rows)
{
    return BUFFER_COUNT(&rows->columns, struct column_cursor);
}

/* Returns how many bytes of a tensor the current row has at `value`. */
static size_t value_size(struct section_rows *rows, size_t index, const uint8_t *value)
{
    const struct tensor *tensor = tensor_at(rows->schema, index);
    if (tensor->kind == TENSOR_OFFSETS)
        cursors_of(rows)[index].length = load_le64(value);
    return tensor->size *
           (tensor->kind == TENSOR_RAGGED ? cursors_of(rows)[tensor->offsets].length : 1);
}

void section_rows_begin(struct section_rows *rows, const struct shard_schema *schema,
                        const uint8_t *columns, size_t count)
{
    rows->schema = schema;
    while (cursor_count(rows) < tensor_count(schema) && !rows->columns.failed)
        buffer_append(&rows->columns, &(struct column_cursor){0}, sizeof(struct column_cursor));
    for (size_t i = 0; columns && !rows->columns.failed && i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        struct column_cursor *cursor = &cursors_of(rows)[i];
        cursor->next = columns;
        cursor->length = 0;
        for (size_t row = 0; tensor->kind == TENSOR_OFFSETS && row < count; row++)
            cursor->length += load_le64(columns + row * tensor->size);
        columns +=
            tensor->size *
            (tensor->kind == TENSOR_RAGGED ? cursors_of(rows)[tensor->offsets].length : count);
    }
}

const struct buffer *section_rows_take(struct section_rows *rows)
{
    rows->joined.size = 0;
    for (size_t i = 0; !rows->columns.failed && i < tensor_count(rows->schema); i++) {
        struct column_cursor *cursor = &cursors_of(rows)[i];
        const size_t size = value_size(rows, i, cursor->next);
        buffer_append(&rows->joined, cursor->next, size);
        cursor->next += size;
    }
    return rows->columns.failed || rows->joined.failed ? NULL : &rows->joined;
}

void section_rows_put(struct section_rows *rows, const uint8_t *row)
{
    for (size_t i = 0; !rows->columns.failed && i < tensor_count(rows->schema); i++) {
        const size_t size = value_size(rows, i, row);
        buffer_append(&cursors_of(rows)[i].gathered, row, size);
        row += size;
        rows->size += size;
    }
    rows->count++;
}

const uint8_t *section_rows_join(struct section_rows *rows)
{
    rows->joined.size = rows->count = rows->size = 0;
    for (size_t i = 0; i < cursor_count(rows); i++) {
        struct buffer *gathered = &cursors_of(rows)[i].gathered;
        buffer_append(&rows->joined, gathered->data, gathered->size);
        rows->columns.failed |= gathered->failed;
        gathered->size = 0;
    }
    return rows->columns.failed || rows->joined.failed ? NULL : rows->joined.data;
}

void section_rows_free(struct section_rows *rows)
{
    for (size_t i = 0; i < cursor_count(rows); i++)
        buffer_free(&cursors_of(rows)[i].gathered);
    buffer_free(&rows->columns);
    buffer_free(&rows->joined);
}
