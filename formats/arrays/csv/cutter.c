#include "formats/arrays/csv/csv.h"

#include "formats/common/ranges.h"

#define MAX_BATCH_BYTES (2 * MIB)

static size_t batch_capacity(const struct row_cutter *cutter)
{
    const struct schema *schema = &cutter->columns->schema;
    uint64_t size = sizeof(struct claimed_row);
    for (size_t i = 0; i < field_count(schema); i++)
        size += field_size(field_at(schema, i));
    const size_t capacity = table_capacity(cutter->dataset, size);
    return has_part(cutter->columns, PART_PATH) ? min_u64(capacity, MAX_TABLE_IMAGES) : capacity;
}

/* This runs three times for each row, so it avoids a call while there is room. */
static inline void append_item(struct buffer *items, const void *item, size_t size)
{
    if (items->capacity - items->size < size) {
        buffer_append(items, item, size);
        return;
    }
    memcpy(items->data + items->size, item, size);
    items->size += size;
}

static void add_row(struct row_cutter *cutter, struct table *table, const struct row *row,
                    const uint8_t *bytes)
{
    const struct columns *columns = cutter->columns;
    const uint64_t line = cutter->framer.line - row->lines;
    if (!mark_is_known(cutter->mark) && may_hold_fractions(columns) && !row->is_unclosed)
        cutter->mark = detect_decimal_mark(columns, &cutter->splitter, bytes, row);
    struct claimed_row claimed = {.row = *row, .mark = cutter->mark};
    if (cutter->labels && !row->is_unclosed) {
        struct splitter *cells = &cutter->splitter;
        if (fits_width(columns, splitter_read(cells, &columns->dialect, bytes, row)) &&
            !check_label_conflict(cutter->labels, columns, cells, line, &table->arena,
                                  &claimed.conflict))
            table->arena.failed = true;
    }
    append_item(&cutter->rows, &claimed, sizeof claimed);
    append_item(&cutter->lines, &line, sizeof line);
    append_item(&table->starts, &(uint32_t){(uint32_t)table->stored.size}, sizeof(uint32_t));
}

/* If a stray quote has joined several rows, keeps only the first, as a bad row. */
static void undo_stray_quote(struct row_cutter *cutter, struct row *row, const uint8_t *bytes)
{
    if (!lines_are_rows(cutter->columns, &cutter->splitter, span_of(bytes, row->size), row->lines,
                        cutter->has_long_cells)) {
        cutter->has_long_cells = true;
        return;
    }
    framer_keep_first_line(&cutter->framer, row);
    row->is_unclosed = row->has_stray_quote = true;
}

/* Blank rows stay among the stored bytes, so that offsets are right. */
static void take_rows(struct row_cutter *cutter, struct table *table, uint64_t limit,
                      struct batch *batch)
{
    const size_t capacity = range_capacity(limit, batch_capacity(cutter));
    cutter->rows.size = cutter->lines.size = batch->count = 0;
    while (batch->count < capacity && table->stored.size < range_capacity(limit, MAX_BATCH_BYTES) &&
           cutter->framer.stream->offset < limit) {
        struct row row;
        const uint8_t *bytes;
        const enum framing_step step = framer_next(&cutter->framer, &row, &bytes, &batch->damage);
        batch->last = step == FRAMED_END;
        if (step != FRAMED_ROW || table->stored.failed)
            break;
        if (row.lines > 1)
            undo_stray_quote(cutter, &row, bytes);
        if (!row.is_blank)
            add_row(cutter, table, &row, bytes);
        batch->count += !row.is_blank;
        buffer_append(&table->stored, bytes, row.whole_size);
    }
    buffer_append(&table->starts, &(uint32_t){(uint32_t)table->stored.size}, sizeof(uint32_t));
}

static void *copy_items(struct table *table, const struct buffer *items)
{
    return items->size ? arena_copy(&table->arena, items->data, items->size) : NULL;
}

bool cut_rows(struct row_cutter *cutter, uint64_t limit, struct batch *batch, struct error *err)
{
    struct table *table =
        table_begin(batch, &csv_format, cutter->dataset, &cutter->columns->schema, cutter->split);
    if (!table || !buffer_reserve(&table->stored, 1))
        return fail_memory(err);
    batch->offset = cutter->framer.stream->offset;
    take_rows(cutter, table, limit, batch);
    batch->place =
        batch->damage.records ? CLOSING_ROWS : framer_count_ahead(&cutter->framer, CLOSING_ROWS);
    table->priv = copy_items(table, &cutter->rows);
    table->lines = copy_items(table, &cutter->lines);
    batch->bytes = table->stored.data;
    batch->starts = BUFFER_ITEMS(&table->starts, uint32_t);

    if (!stream_is_usable(cutter->framer.stream, err))
        return false;
    const bool lacks_memory = table->arena.failed || table->stored.failed || table->starts.failed ||
                              cutter->rows.failed || cutter->lines.failed;
    return lacks_memory ? fail_memory(err) : splitter_is_sound(&cutter->splitter, err);
}

void row_cutter_free(struct row_cutter *cutter)
{
    buffer_free(&cutter->rows);
    buffer_free(&cutter->lines);
    json_decref(cutter->labels);
    splitter_free(&cutter->splitter);
}
