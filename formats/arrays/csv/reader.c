#include "formats/arrays/csv/csv.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/common/ranges.h"

#define PREVIEW_SIZE (256 * KIB)

enum {
    MIN_PREVIEW_LINES = 16,
};

struct csv_reader {
    struct reader base;
    const struct dataset *dataset;
    struct split_name split;
    struct columns columns;
    struct locator locator;
    struct row_cutter cutter;
    struct ranges ranges;
};

const struct columns *csv_reader_columns(const struct reader *reader)
{
    return &((const struct csv_reader *)reader)->columns;
}

/* A line that lies within a quoted cell makes the guess wrong. */
static void guess(const struct reader *base, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    (void)batch;
    const struct dialect *dialect = &csv_reader_columns(base)->dialect;
    const size_t unit = unit_size(&dialect->encoding);
    /* The line that holds the unit before `start` ends where the first line from there on starts.
     */
    const size_t skipped = (start - 1) / unit * unit - stream->offset;
    stream_skip(stream, min_u64(skipped, stream_view(stream, skipped).size));
    framer_pass_line(&(struct framer){stream, *dialect, .line = 0});
}

static uint64_t cut(const struct reader *base, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    const struct row_cutter *own = &((const struct csv_reader *)base)->cutter;
    struct row_cutter cutter = {.dataset = own->dataset,
                                .columns = own->columns,
                                .split = own->split,
                                .framer = {stream, own->columns->dialect, .line = 0},
                                .mark = own->mark,
                                .has_long_cells = own->has_long_cells};
    struct error ignored; /* `claim` cuts these rows again, and reports what it meets. */
    const bool is_cut = cut_rows(&cutter, limit, batch, &ignored) && cutter.mark == own->mark &&
                        cutter.has_long_cells == own->has_long_cells;
    batch->lines = cutter.framer.line;
    row_cutter_free(&cutter);
    return is_cut ? stream->offset : 0;
}

static bool accept(struct reader *base, struct batch *batch)
{
    struct framer *framer = &((struct csv_reader *)base)->cutter.framer;
    for (size_t i = 0; i < batch->count; i++)
        table_of(batch)->lines[i] += framer->line;
    framer->line += batch->lines;
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    if (ranges_claim(&reader->ranges, batch))
        return true;
    if (!cut_rows(&reader->cutter, reader->ranges.limit, batch, err))
        return false;
    ranges_end_batch(&reader->ranges, batch, batch->offset, reader->cutter.framer.stream->offset);
    return true;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    struct pool *pool = &table_of(batch)->pool;
    pool_begin(pool, &reader->columns.pool_key, reader->columns.choice.digest);
    pool->is_partial = in_prescan(reader->dataset) && base->prescan_is_brief;
    return decode_rows(&reader->columns, &reader->locator, batch, err);
}

static void close_reader(struct reader *base)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    stream_close(reader->cutter.framer.stream);
    columns_free(&reader->columns);
    locator_free(&reader->locator);
    row_cutter_free(&reader->cutter);
    free(reader);
}

/* Returns the start of the file. Its size does not depend on how far detection has peeked. */
static struct span peek_at_rows(struct stream *stream, bool *is_whole)
{
    for (size_t size = PREVIEW_SIZE;; size = min_u64(4 * size, MAX_ROW + PREVIEW_SIZE)) {
        stream_peek(stream, size + 1);
        const struct span head = span_of(stream->ahead.data, min_u64(stream->ahead.size, size));
        const bool is_all = stream->ahead.size <= size;
        *is_whole = is_all && !stream->after.damage.records;
        size_t feeds = 0;
        size_t returns = 0;
        for (size_t i = 0; i < span_size(head); i++) {
            feeds += head.at[i] == '\n';
            returns += head.at[i] == '\r';
        }
        if (is_all || max_u64(feeds, returns) >= MIN_PREVIEW_LINES || size > MAX_ROW)
            return head;
    }
}

static void report_form(struct csv_reader *reader, const struct csv_preview *preview)
{
    struct buffer *notices = &reader->base.notices;
    if (preview->lacks_first_name)
        add_whole_finding(
            notices, RULE_ROW_LENGTH,
            "the rows have %zu fields and the header has %zu names, so pandas takes the "
            "first column for an index; add the missing name, or quote fields that hold "
            "the delimiter",
            preview->width, preview->width - 1);
    else if (preview->has_header && preview->header.width < preview->padded_width)
        add_note(notices, "The rows end in a delimiter and the header does not, so pandas shifts "
                          "every column unless index_col is False.");
    if (preview->titles)
        add_note(notices, "The table has %zu title row%s above it, which hold%s no records.",
                 preview->titles, plural(preview->titles), preview->titles == 1 ? "s" : "");
    if (preview->header_is_numbers)
        add_note(notices,
                 "The first row counts up like column numbers, and was taken as the header; if it "
                 "is a record, put a row of names above it.");
    if (preview->doubtful_number)
        add_note(notices,
                 "The mark in numbers such as %.60s was read as a decimal mark; if it groups "
                 "thousands, save the table without it.",
                 preview->doubtful_number);
    if (preview->invalid_line && !encoding_is_named(&preview->dialect.encoding))
        add_note(notices, "A table is not UTF-8, so its text was taken as bytes. Other readers "
                          "need to be told its encoding, and --encoding makes names readable.");
}

static void report_stray_quote(struct csv_reader *reader, const struct csv_preview *preview,
                               const uint8_t *head)
{
    const struct preview_row *header = &preview->header;
    const size_t lines = header->next_line - header->line;
    const struct span text = {head + header->start, head + header->end};
    if (lines > 1 && lines_are_rows(&reader->columns, &reader->cutter.splitter, text, lines, false))
        add_whole_finding(&reader->base.notices, RULE_BAD_HEADER,
                          "line %" PRIu64
                          ": a stray quote in the header encloses the rows up to line "
                          "%" PRIu64 "; remove it",
                          header->line, header->next_line - 1);
}

static void note_moved_manifest(struct csv_reader *reader, const struct csv_preview *preview)
{
    const struct columns *columns = &reader->columns;
    if (reader->dataset->purpose != PURPOSE_COPY || !has_part(columns, PART_PATH) ||
        columns->base_folder.listed ||
        *preview_cell(preview, 0, columns->of_part[PART_PATH]) == '/')
        return;
    add_note(&reader->base.notices,
             "A cleaned manifest keeps its paths, and the images are not copied; to read it "
             "from another folder, pass --root %s%s",
             *columns->base_folder.folder ? columns->base_folder.folder : ".",
             columns->base_folder.archive ? " in the unpacked archive" : "");
}

static bool start_reading(struct csv_reader *reader, const struct opening *opening,
                          const struct csv_preview *preview, struct error *err)
{
    struct reader *base = &reader->base;
    struct columns *columns = &reader->columns;
    report_form(reader, preview);
    if (!columns_choose(columns, preview, opening, &base->notices, err))
        return false;
    if (!measure_first_rows(columns, preview))
        return fail_memory(err);
    note_moved_manifest(reader, preview);
    report_stray_quote(reader, preview, opening->stream->ahead.data);
    base->has_inferred_schema = !has_part(columns, PART_PATH);
    reader->locator.base_folder = columns->base_folder;
    snprintf(reader->split.text, sizeof reader->split.text, "%s",
             opening->split ? opening->split : "");
    base->prescan_is_brief = !prescan_needs_evidence(reader->dataset, &columns->choice) &&
                             !prescan_needs_records(reader->dataset, &columns->schema) &&
                             !has_part(columns, PART_SPLIT);
    buffer_append(&base->preamble, opening->stream->ahead.data, preview->body_start);
    struct row_cutter *cutter = &reader->cutter;
    cutter->dataset = reader->dataset;
    cutter->columns = columns;
    cutter->split = reader->split.text;
    cutter->mark = columns->dialect.mark;
    cutter->labels = expects_one_label(columns) ? json_object() : NULL;
    if (base->preamble.failed || base->notices.failed ||
        (expects_one_label(columns) && !cutter->labels))
        return fail_memory(err);
    stream_skip(opening->stream, preview->body_start);
    cutter->framer = (struct framer){opening->stream, columns->dialect, .line = preview->body_line};
    /* A row's label is compared with those of all rows before it, which only `claim` knows. */
    static const struct range_ops ops = {
        .guess = guess, .look_back = sizeof(uint32_t), .cut = cut, .accept = accept};
    ranges_init(&reader->ranges, base, opening->stream, cutter->labels ? NULL : &ops);
    return true;
}

static void explain_no_csv(struct stream *stream, const struct csv_preview *preview, bool is_whole,
                           struct damage *damage)
{
    if (stream_take_damage(stream, damage))
        damage->offset = NO_OFFSET;
    else if (is_whole && preview_count(preview) == 0)
        damage_set(damage, RULE_EMPTY_FILE, 0, "the file holds nothing but blank rows");
    else
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "its first rows make no table: they leave a quote open, or pass the limits of "
                   "16 MiB and %s columns",
                   grouped(MAX_COLUMNS).text);
}

/* True if the first row or most rows are not valid in the encoding that is named. */
static bool is_in_another_encoding(const struct csv_preview *preview)
{
    return preview->undecoded_rows > 0 && (preview->invalid_line == preview_row(preview, 0)->line ||
                                           2 * preview->undecoded_rows > preview_count(preview));
}

/* If there is no table, `preview->width` is 0 and `damage` says why. */
static bool read_preview(const struct opening *opening, struct csv_preview *preview,
                         struct damage *damage, struct error *err)
{
    struct stream *stream = opening->stream;
    bool is_whole;
    const struct span head = peek_at_rows(stream, &is_whole);
    if (!stream_is_usable(stream, err))
        return false;
    const struct text_encoding *given = &opening->dataset->options->encoding;
    /* Without the start of the file, nothing says what the columns are. */
    if (!stream->before.damage.records && span_size(head) > 0 &&
        !preview_read(preview, head, is_whole, given, err))
        return false;
    const struct text_encoding *encoding = &preview->dialect.encoding;
    if (unit_size(encoding) == 1 && preview_count(preview) > 0 && has_scattered_zeros(head)) {
        preview->width = 0;
        damage_set(damage, RULE_UNKNOWN_FORMAT, 0,
                   "it is full of zero bytes, so it is not UTF-8 text; if it is UTF-16 without a "
                   "byte-order mark, pass --encoding utf-16le or --encoding utf-16be");
    } else if (is_in_another_encoding(preview)) {
        if (preview->bom_size == 0)
            return fail(err, "line %" PRIu64 " is not valid %s, which --encoding names",
                        preview->invalid_line, encoding->name);
        preview->width = 0;
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "line %" PRIu64 " is not valid %s, which the byte-order mark names",
                   preview->invalid_line, encoding->name);
    } else if (preview->width == 0) {
        explain_no_csv(stream, preview, is_whole, damage);
    }
    return true;
}

bool csv_reader_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                     struct error *err)
{
    struct csv_preview preview = {0};
    bool ok = read_preview(opening, &preview, damage, err);
    if (!ok || preview.width == 0) {
        preview_free(&preview);
        return ok;
    }
    preview_find_header(&preview);
    struct csv_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->base = (struct reader){
            .format = opening->format, .claim = claim, .fetch = fetch, .close = close_reader};
        reader->dataset = opening->dataset;
        pthread_mutex_init(&reader->locator.mutex, NULL);
    }
    ok = reader ? start_reading(reader, opening, &preview, err) : fail_memory(err);
    preview_free(&preview);
    if (ok)
        *opened = &reader->base;
    else if (reader)
        reader_close(&reader->base);
    return ok;
}
