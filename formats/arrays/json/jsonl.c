/* The format `jsonl`: one JSON object on each line. A record takes the blank lines before it. */
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/hub/conventions.h"
#include "formats/arrays/hub/named_files.h"
#include "formats/arrays/json/line_items.h"
#include "formats/arrays/samples/sample_reader.h"
#include "formats/common/file_names.h"
#include "formats/common/lines.h"
#include "formats/io/unsupported_type.h"

#define MAX_LINE (64 * MIB)

extern const struct format jsonl_format;

struct jsonl_reader {
    struct sample_reader base;
    struct named_files files;
};

static struct span content_of(struct span record)
{
    skip_byte_order_mark(&record);
    return span_trim(record);
}

static enum probe_score probe(const struct probe_data *data)
{
    struct lines lines = {.view = {data->head, data->size, data->is_whole}};
    struct line line;
    size_t objects = 0;
    while (objects < 2 && next_line(&lines, &line) && span_starts(line.text, "{") &&
           line.text.end[-1] == '}')
        objects++;
    const bool is_named = is_named_as(&jsonl_format, data->name);
    if (!data->expects_data)
        return PROBE_NONE;
    if (objects == 2 ||
        (is_named && span_starts(content_of(span_of(data->head, data->size)), "{\"")))
        return PROBE_SURE;
    return is_named && !has_better_explanation(data->head, data->size) ? PROBE_WEAK : PROBE_NONE;
}

static bool is_own_findings(const struct probe_data *data)
{
    return data->size > 0 && span_starts(span_of(data->head, data->size), "{\"path\": ") &&
           memmem(data->head, data->size, "\"rule\": ", strlen("\"rule\": "));
}

/* Returns the size of the next record. It is 0 if a break or the limit comes before its line end.
 */
static size_t measure_record(struct stream *stream, struct view *view)
{
    *view = stream_view(stream, 1);
    for (size_t searched = 0;; *view = stream_view(stream, view->size + 1)) {
        for (const uint8_t *end;
             (end = memchr(view->bytes + searched, '\n', view->size - searched));) {
            const size_t start = searched;
            searched = (size_t)(end + 1 - view->bytes);
            if (span_size(content_of(span_of(view->bytes + start, searched - start))) > 0)
                return searched;
        }
        if (view->is_last || view->size > MAX_LINE)
            return 0;
    }
}

static bool read_line(struct sample_reader *reader, struct record_chunk *chunk, struct error *err)
{
    (void)err;
    struct stream *stream = reader->stream;
    const uint64_t offset = stream->offset;
    struct view view;
    size_t size = measure_record(stream, &view);
    if (size == 0 && !view.is_last) {
        pass_line(stream);
        damage_set(&chunk->damage, RULE_TOO_LARGE, stream->offset - offset,
                   "the line has more than the limit of 64 MiB");
        chunk->damage.offset = offset;
        return true;
    }
    if (size == 0 && !stream_has_damage(stream) &&
        span_size(content_of(span_of(view.bytes, view.size))) > 0)
        size = view.size;
    if (size > 0) {
        buffer_append(&chunk->stored, view.bytes, size);
        stream_skip(stream, size);
        chunk_end_record(chunk, offset);
    } else if (stream_pass_break(stream, &chunk->damage)) {
        pass_line(stream);
    } else {
        chunk->is_last = true;
    }
    return true;
}

static void parse(const struct sample_reader *base, struct framed record, struct sample *sample)
{
    struct jsonl_reader *reader = (struct jsonl_reader *)base;
    const struct span content = content_of(span_of(record.bytes, record.size));
    const char *line = arena_copy(sample->arena, content.at, span_size(content));
    if (!line)
        return;
    read_json_line(span_of(line, span_size(content)), sample);
    if (sample->is_discarded)
        return;
    load_named_images(&reader->files, sample);
    read_box_lists(sample, &base->inferred.conventions);
}

static void guess(const struct reader *reader, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    (void)reader, (void)start, (void)batch;
    pass_line(stream);
}

static uint64_t cut(const struct reader *base, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    return cut_samples(base, &(struct sample_reader){.stream = stream}, limit, batch);
}

static void begin(struct sample_reader *reader, const struct opening *opening)
{
    named_files_begin(&((struct jsonl_reader *)reader)->files, opening);
}

static void free_reader(struct sample_reader *reader)
{
    locator_free(&((struct jsonl_reader *)reader)->files.locator);
}

static bool open_jsonl(const struct opening *opening, struct reader **reader, struct damage *damage,
                       struct error *err)
{
    static const struct range_ops ranges = {.guess = guess, .look_back = 1, .cut = cut};
    static const struct sample_methods methods = {
        .reader_size = sizeof(struct jsonl_reader),
        .inference = {.is_lenient = true,
                      .has_nulls = true,
                      .widens = true,
                      .choose_conventions = choose_hub_conventions},
        .has_keys = true,
        .begin = begin,
        .frame = read_line,
        .parse = parse,
        .free = free_reader,
        .ranges = &ranges,
    };
    (void)damage;
    if (!sample_reader_open(&methods, opening, reader, err))
        return false;
    /* What was written cannot be read again by itself if it names other files. */
    (*reader)->has_inferred_schema = !((struct jsonl_reader *)*reader)->files.is_list_of_files;
    return true;
}

/* Only a file's first line may have a byte-order mark, and only its last may lack a line end. */
static void pack_lines(const struct table *table, const struct selection *selection,
                       struct buffer *out)
{
    pack_named_files(table, selection, out);
    for (size_t i = selection->first; i < selection->end; i++) {
        struct span line =
            span_of(record_at(&selection->records, i), records_size(&selection->records, i, 1));
        skip_byte_order_mark(&line);
        if (!selection_keeps(selection, i))
            continue;
        buffer_append(out, line.at, span_size(line));
        buffer_append(out, "\n", line.end[-1] != '\n');
    }
}

struct line_writer {
    struct writer base;
    struct sink *sink;
    bool is_begun;
};

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct line_writer *writer = (struct line_writer *)base;
    const struct buffer lines = take_named_files(writer->sink, packed);
    writer->is_begun = writer->is_begun || writer->sink->begin(writer->sink, name, true, err);
    return writer->is_begun && writer->sink->write(writer->sink, lines.data, lines.size, err);
}

static void close_writer(struct writer *writer)
{
    free(writer);
}

static struct writer *open_line_writer(struct sink *sink)
{
    struct line_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct line_writer){{.add = add, .close = close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}

const struct format jsonl_format = {
    .name = "jsonl",
    .summary = "JSON Lines: an object on each line, which may name image files",
    .extensions = (const char *const[]){".jsonl", ".ndjson", NULL},
    .family = &array_family,
    .traits = {.is_text = true, .is_incidental = true},
    .probe = probe,
    .layout = {.is_unrelated_file = is_own_findings},
    .open = open_jsonl,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_line_writer},
    .priv = &(const struct array_format){.format_group = "jsonl",
                                         .has_samples = true,
                                         .may_be_sorted = true,
                                         .has_whole_objects = true,
                                         .pack = pack_lines},
};
