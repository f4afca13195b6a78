/* A row has the values of fixed size first, among them the lengths, and then the ragged ones. */
#include "formats/shards/rows.h"

struct cursor {
    uint8_t *next;
    size_t size; /* As in struct tensor. */
    /* Only a ragged tensor has these: its offsets' cursor, and the place of its length in a row. */
    const struct cursor *lengths;
    size_t length_place;
};

static struct cursor *first_cursor(const struct section_rows *rows)
{
    return BUFFER_ITEMS(&rows->columns, struct cursor);
}

static struct cursor *end_of_cursors(const struct section_rows *rows)
{
    return first_cursor(rows) + BUFFER_COUNT(&rows->columns, struct cursor);
}

static bool describe_row(struct section_rows *rows, const struct shard_schema *schema)
{
    struct cursor *cursors = buffer_reuse(&rows->columns, tensor_count(schema) * sizeof *cursors);
    rows->fixed_size = rows->has_ragged = 0;
    for (size_t i = 0; cursors && i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        cursors[i] = (struct cursor){.size = tensor->size, .length_place = rows->fixed_size};
        if (tensor->kind == TENSOR_RAGGED) {
            cursors[i].lengths = &cursors[tensor->offsets];
            cursors[i].length_place = cursors[tensor->offsets].length_place;
            rows->has_ragged = true;
        } else {
            rows->fixed_size += tensor->size;
        }
    }
    return cursors != NULL;
}

/* Most values are single numbers, for which a call of memcpy would cost more than the copy. */
static ALWAYS_INLINE void copy_value(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == 1)
        memcpy(to, from, 1);
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size);
}

bool section_rows_begin(struct section_rows *rows, const struct shard_schema *schema,
                        const uint8_t *columns, size_t count)
{
    if (!describe_row(rows, schema))
        return false;
    for (struct cursor *cursor = first_cursor(rows); cursor < end_of_cursors(rows); cursor++) {
        uint64_t values = cursor->lengths ? 0 : count;
        for (size_t i = 0; cursor->lengths && i < count; i++)
            values += load_le64(cursor->lengths->next + i * sizeof values);
        cursor->next = (uint8_t *)columns;
        columns += values * cursor->size;
    }
    return true;
}

size_t section_rows_next_size(const struct section_rows *rows)
{
    size_t size = rows->fixed_size;
    for (const struct cursor *cursor = first_cursor(rows);
         rows->has_ragged && cursor < end_of_cursors(rows); cursor++)
        size += cursor->lengths ? load_le64(cursor->lengths->next) * cursor->size : 0;
    return size;
}

/* Copies one row's values between the row and the columns. */
static ALWAYS_INLINE void copy_row(const struct section_rows *rows, uint8_t *row, bool is_to_row)
{
    uint8_t *fixed = row, *ragged = row + rows->fixed_size;
    const struct cursor *end = end_of_cursors(rows);
    for (struct cursor *cursor = first_cursor(rows); cursor < end; cursor++) {
        const bool is_ragged = cursor->lengths != NULL;
        const size_t size = cursor->size * (is_ragged ? load_le64(row + cursor->length_place) : 1);
        uint8_t *value = is_ragged ? ragged : fixed, *in_column = cursor->next;
        cursor->next += size;
        copy_value(is_to_row ? value : in_column, is_to_row ? in_column : value, size);
        ragged += is_ragged ? size : 0;
        fixed += is_ragged ? 0 : size;
    }
}

void section_rows_take(struct section_rows *rows, uint8_t *row)
{
    copy_row(rows, row, true);
}

static size_t column_size(const struct cursor *cursor, const uint8_t *const *starts, size_t count)
{
    uint64_t values = cursor->lengths ? 0 : count;
    for (size_t i = 0; cursor->lengths && i < count; i++)
        values += load_le64(starts[i] + cursor->length_place);
    return values * cursor->size;
}

bool section_rows_join(struct section_rows *rows, const struct shard_schema *schema,
                       const uint8_t *const *starts, size_t count, struct buffer *out)
{
    const size_t ahead = 8;
    if (!describe_row(rows, schema))
        return false;
    size_t size = 0;
    for (const struct cursor *cursor = first_cursor(rows); cursor < end_of_cursors(rows); cursor++)
        size += column_size(cursor, starts, count);
    uint8_t *columns = buffer_extend(out, size);
    for (struct cursor *cursor = first_cursor(rows); columns && cursor < end_of_cursors(rows);
         cursor++) {
        cursor->next = columns;
        columns += column_size(cursor, starts, count);
    }
    for (size_t i = 0; columns && i < count; i++) {
        __builtin_prefetch(starts[min_u64(i + ahead, count - 1)]);
        __builtin_prefetch(starts[min_u64(i + ahead, count - 1)] + rows->fixed_size);
        copy_row(rows, (uint8_t *)starts[i], false);
    }
    return columns != NULL;
}

void section_rows_free(struct section_rows *rows)
{
    buffer_free(&rows->columns);
}
