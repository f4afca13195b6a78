#include "formats/tables/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/tables/decoding.h"
#include "formats/tables/framer.h"
#include "formats/tables/manifest.h"

#define SAMPLE_SIZE (256 * KIB)
#define MOST_BATCH_BYTES (2 * MIB)

enum {
    FEWEST_SAMPLE_LINES = 16,
};

struct csv_reader {
    struct reader base;
    const struct dataset *dataset;
    struct split_name split;
    struct columns columns;
    struct locator locator;
    struct framer framer;
    uint64_t next_record, stored_claimed;
    struct buffer rows, lines; /* Of the batch that is being claimed. */
    json_t *labels;            /* By path, where each has one; or NULL. */
    struct splitter splitter;
};

const struct columns *csv_reader_columns(const struct reader *reader)
{
    return &((const struct csv_reader *)reader)->columns;
}

static size_t batch_capacity(const struct csv_reader *reader)
{
    const struct schema *schema = &reader->columns.schema;
    uint64_t size = sizeof(struct claimed_row);
    for (size_t i = 0; i < field_count(schema); i++)
        size += field_size(field_at(schema, i));
    const size_t capacity = table_capacity(reader->dataset, size);
    return has_part(&reader->columns, PART_PATH) ? min_u64(capacity, MOST_TABLE_IMAGES) : capacity;
}

static void add_row(struct csv_reader *reader, struct table *table, const struct row *row,
                    const uint8_t *bytes)
{
    const struct columns *columns = &reader->columns;
    const uint64_t line = reader->framer.line - row->lines;
    struct claimed_row claimed = {.row = *row};
    if (reader->labels && !row->is_unclosed) {
        struct splitter *cells = &reader->splitter;
        splitter_clear(cells);
        const size_t width = splitter_split(
            cells, &columns->dialect, splitter_decode(cells, &columns->dialect, bytes, row), row);
        if (width >= columns->width && width <= columns->padded_width &&
            !recall_label(reader->labels, columns, cells, line, &table->arena, &claimed.conflict))
            table->arena.failed = true;
    }
    buffer_append(&reader->rows, &claimed, sizeof claimed);
    buffer_append(&reader->lines, &line, sizeof line);
    buffer_append(&table->starts, &(uint32_t){(uint32_t)table->stored.size}, sizeof(uint32_t));
}

/* Blank rows stay among the stored bytes, so that offsets are right. */
static void cut_rows(struct csv_reader *reader, struct table *table, struct batch *batch)
{
    const size_t capacity = batch_capacity(reader);
    reader->rows.size = reader->lines.size = batch->count = 0;
    while (batch->count < capacity && table->stored.size < MOST_BATCH_BYTES) {
        struct row row;
        const uint8_t *bytes;
        const enum framing_step step = framer_next(&reader->framer, &row, &bytes, &batch->damage);
        batch->last = step == FRAMED_END;
        if (batch->last && batch->count > 0 && !reader->rows.failed)
            BUFFER_ITEMS(&reader->rows, struct claimed_row)[batch->count - 1].is_last = true;
        if (step != FRAMED_ROW || table->stored.failed)
            break;
        if (!row.is_blank)
            add_row(reader, table, &row, bytes);
        batch->count += !row.is_blank;
        buffer_append(&table->stored, bytes, row.whole_size);
    }
    buffer_append(&table->starts, &(uint32_t){(uint32_t)table->stored.size}, sizeof(uint32_t));
}

static void *copy_items(struct table *table, const struct buffer *items)
{
    return items->size ? arena_copy(&table->arena, items->data, items->size) : NULL;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    const struct source *source = &reader->framer.stream->source;
    struct table *table = table_begin(batch, base->format, reader->dataset, &reader->columns.schema,
                                      reader->split.text);
    if (!table || !buffer_reserve(&table->stored, 1))
        return fail_memory(err);
    batch->offset = framer_offset(&reader->framer);
    cut_rows(reader, table, batch);
    table->detail = copy_items(table, &reader->rows);
    table->lines = copy_items(table, &reader->lines);
    batch->bytes = table->stored.data;
    batch->starts = BUFFER_ITEMS(&table->starts, uint32_t);
    batch->first_record = reader->next_record;
    reader->next_record += batch->count + batch->damage.records;
    batch->stored_bytes = source_stored_position(source) - reader->stored_claimed;
    reader->stored_claimed += batch->stored_bytes;

    errno = source->error;
    if (is_our_failure(errno))
        return fail_errno(err, "cannot read");
    const bool lacks_memory = table->arena.failed || table->stored.failed || table->starts.failed ||
                              reader->rows.failed || reader->lines.failed ||
                              reader->framer.text.failed;
    return lacks_memory ? fail_memory(err) : splitter_is_sound(&reader->splitter, err);
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    return decode_rows(&reader->columns, &reader->locator, table_of(batch), batch->count, err);
}

static void close_reader(struct reader *base)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    stream_close(reader->framer.stream);
    buffer_free(&reader->framer.text);
    columns_free(&reader->columns);
    locator_free(&reader->locator);
    buffer_free(&reader->rows);
    buffer_free(&reader->lines);
    json_decref(reader->labels);
    splitter_free(&reader->splitter);
    free(reader);
}

/* The same bytes, however much was peeked at before. */
static struct text_bytes peek_at_rows(struct stream *stream, bool *is_whole)
{
    for (size_t size = SAMPLE_SIZE;; size = min_u64(4 * size, LONGEST_ROW + SAMPLE_SIZE)) {
        stream_peek(stream, size + 1);
        const struct text_bytes head = {stream->ahead.data, min_u64(stream->ahead.size, size)};
        const bool is_all = stream->ahead.size <= size;
        *is_whole = is_all && !stream->after.damage.records;
        size_t feeds = 0;
        size_t returns = 0;
        for (size_t i = 0; i < head.size; i++) {
            feeds += head.bytes[i] == '\n';
            returns += head.bytes[i] == '\r';
        }
        if (is_all || max_u64(feeds, returns) >= FEWEST_SAMPLE_LINES || size > LONGEST_ROW)
            return head;
    }
}

static void remark_on_form(struct csv_reader *reader, const struct table_sample *sample)
{
    struct buffer *remarks = &reader->base.remarks;
    if (sample->lacks_first_name)
        remark_whole(remarks, RULE_ROW_LENGTH,
                     "the rows have %zu fields and the header has %zu names, so pandas takes the "
                     "first column for an index; add the missing name, or quote fields that hold "
                     "the delimiter",
                     sample->width, sample->width - 1);
    else if (sample->has_header && sample->header.width < sample->padded_width)
        remark_note(remarks,
                    "The rows end in a delimiter and the header does not, so pandas shifts "
                    "every column unless index_col is False.");
    if (sample->titles)
        remark_note(remarks, "The table has %zu title row%s above it, which hold%s no records.",
                    sample->titles, plural(sample->titles), sample->titles == 1 ? "s" : "");
    if (sample->header_is_numbers)
        remark_note(remarks,
                    "The first row counts up like column numbers, and was taken as the header.");
    if (sample->doubtful_number)
        remark_note(remarks,
                    "The mark in numbers such as %.60s was read as a decimal mark; if it groups "
                    "thousands, save the table without it.",
                    sample->doubtful_number);
    if (sample->dialect.encoding == ENCODING_WESTERN)
        remark_note(remarks,
                    "Text that is neither UTF-8 nor Shift_JIS was read as Windows-1252; if "
                    "names look wrong, save the table as UTF-8.");
}

static void note_moved_manifest(struct csv_reader *reader, const struct table_sample *sample)
{
    const struct columns *columns = &reader->columns;
    if (reader->dataset->purpose != PURPOSE_COPY || !has_part(columns, PART_PATH) ||
        *sample_cell(sample, 0, columns->of_part[PART_PATH]) == '/')
        return;
    remark_note(&reader->base.remarks,
                "A cleaned manifest keeps its paths, and the images are not copied; to read it "
                "from another folder, pass --root %s%s",
                *columns->anchor.folder ? columns->anchor.folder : ".",
                columns->anchor.archive ? " in the unpacked archive" : "");
}

static bool start_reading(struct csv_reader *reader, const struct opening *opening,
                          const struct table_sample *sample, struct error *err)
{
    struct reader *base = &reader->base;
    struct columns *columns = &reader->columns;
    remark_on_form(reader, sample);
    if (!columns_assign(columns, sample, opening, &base->remarks, err) ||
        !columns_make_schema(columns, sample, opening, &base->remarks, err))
        return false;
    note_moved_manifest(reader, sample);
    base->is_voted = !has_part(columns, PART_PATH);
    reader->locator.anchor = columns->anchor;
    snprintf(reader->split.text, sizeof reader->split.text, "%s",
             opening->split ? opening->split : "");
    base->census_is_brief =
        !census_needs_records(reader->dataset, &columns->schema) && !has_part(columns, PART_SPLIT);
    buffer_append(&base->preamble, opening->stream->ahead.data, sample->body_start);
    reader->labels = expects_one_label(columns) ? json_object() : NULL;
    if (base->preamble.failed || base->remarks.failed ||
        (expects_one_label(columns) && !reader->labels))
        return fail_memory(err);
    stream_skip(opening->stream, sample->body_start);
    reader->framer = (struct framer){opening->stream, columns->dialect, .line = sample->body_line};
    return true;
}

static void explain_no_table(struct stream *stream, const struct table_sample *sample,
                             bool is_whole, struct damage *damage)
{
    if (stream_take_damage(stream, damage))
        damage->offset = NO_OFFSET;
    else if (is_whole && sample_count(sample) == 0)
        damage_set(damage, RULE_EMPTY_FILE, 0, "the file holds nothing but blank rows");
    else
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "its first rows make no table: they leave a quote open, or pass the limits of "
                   "16 MiB and %s columns",
                   grouped(MOST_COLUMNS).text);
}

bool csv_reader_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                     struct error *err)
{
    struct stream *stream = opening->stream;
    bool is_whole;
    const struct text_bytes head = peek_at_rows(stream, &is_whole);
    errno = stream->source.error;
    if (is_our_failure(errno))
        return fail_errno(err, "cannot read");
    struct table_sample sample = {0};
    /* Without the start of the file, nothing says what the columns are. */
    bool going = stream->before.damage.records || head.size == 0 ||
                 sample_read(&sample, head, is_whole, err);
    if (!going || sample.width == 0) {
        explain_no_table(stream, &sample, is_whole, damage);
        sample_free(&sample);
        return going;
    }
    sample_find_header(&sample);
    struct csv_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->base =
            (struct reader){opening->format, .claim = claim, .fetch = fetch, .close = close_reader};
        reader->dataset = opening->dataset;
        pthread_mutex_init(&reader->locator.mutex, NULL);
    }
    going = reader ? start_reading(reader, opening, &sample, err) : fail_memory(err);
    sample_free(&sample);
    if (going)
        *opened = &reader->base;
    else if (reader)
        reader_close(&reader->base);
    return going;
}
