#include "formats/chess/text.h"

#include "base/text.h"
#include "formats/common/dataset.h"

#define MAX_RECORD (64 * KIB)
#define BATCH_BYTES (256 * KIB)
#define LEAP (MAX_RECORD * 3 / 4)

enum {
    BATCH_LINES = 16384, /* A record needs far more memory than a very short line has bytes. */
};

struct text_reader {
    struct reader base;
    enum simd_level simd;
    uint64_t next_record, line, stored_claimed;
};

/* A worker's state. */
struct text_batch {
    const struct chess_text *text;
    field_set fields;
    size_t size;
    uint64_t first_line, line_count; /* Lines are numbered from 1. */
    struct buffer starts, samples, results;
    size_t located;        /* The offset of the record that was last located. */
    uint64_t located_line; /* Its first line. */
};

static void text_batch_free(void *opaque)
{
    struct text_batch *state = opaque;
    buffer_free(&state->starts);
    buffer_free(&state->samples);
    buffer_free(&state->results);
    free(state);
}

void parse_add_fault(struct parse *parse, fault_set fault, uint32_t line, struct text_error error)
{
    const bool is_wanted = fault == parse->wanted && !(parse->faults & fault);
    parse->faults |= fault;
    parse->wanted_line = is_wanted ? line : parse->wanted_line;
    if (!is_wanted || !parse->message)
        return;
    const struct quote quote = quote_of(error.text);
    buffer_printf(parse->message, "%s%s%s%s", error.text.at ? quote.text : "",
                  error.text.at ? " " : "", error.why, quote.hint);
}

/* Returns the lines in which a record that begins at `start` must end. */
static struct lines lines_at(struct view all, size_t start)
{
    const size_t left = all.size - start;
    return (struct lines){
        .view = {all.bytes + start, min_u64(left, MAX_RECORD), all.is_last && left <= MAX_RECORD}};
}

/* Returns 0 if the view holds no whole record. Blank lines and comments go with the record after
 * them. */
static size_t cut_record(const struct chess_text *text, struct view all, size_t start)
{
    struct lines lines = lines_at(all, start);
    struct line first;
    if (!next_uncommented_line(&lines, &first))
        return 0;
    return text->cut ? text->cut(&lines, first) : lines.used;
}

/* Returns the size of many whole records from `start` on, or 0 if it finds no sure end of a record.
 * They are together within the limit for one, so none of them can be too large. */
static size_t leap_over_records(const struct chess_text *text, struct view all, size_t start)
{
    struct lines lines = lines_at(all, start);
    const uint8_t *newline = lines.view.size > LEAP
                                 ? memchr(lines.view.bytes + LEAP, '\n', lines.view.size - LEAP)
                                 : NULL;
    if (!newline)
        return 0;
    lines.used = (size_t)(newline + 1 - lines.view.bytes);
    for (struct line line; next_uncommented_line(&lines, &line);) {
        if (!text->cut || text->ends_record(line.text))
            return text->cut ? text->cut(&lines, line) : lines.used;
    }
    return 0;
}

/* Returns the size of the next batch, and counts its line ends. */
static size_t measure_batch(const struct chess_text *text, struct view view, uint64_t *lines)
{
    size_t taken = 0;
    for (bool leaps = true; taken < BATCH_BYTES && *lines < BATCH_LINES;) {
        size_t size = leaps ? leap_over_records(text, view, taken) : 0;
        leaps = size > 0;
        size = leaps ? size : cut_record(text, view, taken);
        if (size == 0)
            break;
        *lines += count_lines(view.bytes + taken, size);
        taken += size;
    }
    return taken;
}

/* Finds the records of a batch, which `claim` has ended at the end of one. */
static bool cut_batch(struct text_batch *state, struct batch *batch)
{
    const struct view view = {batch->bytes, state->size, true};
    uint32_t *starts = buffer_reuse(&state->starts, (state->line_count + 2) * sizeof *starts);
    if (!starts)
        return false;
    starts[0] = 0;
    for (size_t size; (size = cut_record(state->text, view, starts[batch->count])); batch->count++)
        starts[batch->count + 1] = starts[batch->count] + (uint32_t)size;
    batch->starts = starts;
    return true;
}

static void pass(struct text_reader *reader, size_t size)
{
    reader->line += count_lines(stream_view(reader->base.stream, 0).bytes, size);
    stream_skip(reader->base.stream, size);
}

/* Handles a view that starts with no record: a break, blank lines, comments, or a record over the
 * limit. */
static void handle_stop(struct text_reader *reader, struct view view, struct batch *batch)
{
    struct lines lines = {.view = {view.bytes, view.size, false}};
    struct line first;
    if (next_uncommented_line(&lines, &first))
        lines.used = first.offset;
    else
        pass_blank_lines(&lines);
    if (view.size <= MAX_RECORD) {
        batch->last = !stream_pass_break(reader->base.stream, &batch->damage);
    } else if (lines.used > 0) {
        pass(reader, lines.used);
    } else {
        const uint64_t offset = reader->base.stream->offset;
        const uint64_t line = reader->line;
        pass(reader, MAX_RECORD);
        reader->line += pass_line(reader->base.stream);
        damage_set(&batch->damage, RULE_TOO_LARGE, reader->base.stream->offset - offset,
                   "the record from line %s on has more than the limit of 64 KiB",
                   grouped(line).text);
        batch->damage.offset = offset;
        batch->damage.stored_bytes *= stream_stored_ratio(reader->base.stream);
    }
}

/* If damage follows, the last record in view may be incomplete. */
static struct view view_ahead(struct text_reader *reader, size_t size)
{
    struct view view = stream_view(reader->base.stream, size);
    view.is_last &= !reader->base.stream->after.damage.records;
    return view;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct text_reader *reader = (struct text_reader *)base;
    struct text_batch *state = workspace_state(batch, sizeof *state, text_batch_free);
    if (!state)
        return fail_memory(err);
    const struct view view = view_ahead(reader, BATCH_BYTES + MAX_RECORD + 1);
    state->text = base->format->priv;
    state->fields = base->fields;
    state->first_line = state->located_line = reader->line;
    state->line_count = state->located = 0;
    state->size = measure_batch(state->text, view, &state->line_count);
    batch->offset = reader->base.stream->offset;
    memcpy(batch->bytes, view.bytes, state->size);
    reader->line += state->line_count;
    stream_skip(reader->base.stream, state->size);
    if (state->size == 0)
        handle_stop(reader, view, batch);
    batch->is_unread = !batch->forbids_speculation;
    if (!batch->is_unread && !cut_batch(state, batch))
        return fail_memory(err);

    const uint64_t stored = source_stored_position(&reader->base.stream->source);
    batch->first_record = reader->next_record;
    batch->stored_bytes = stored - reader->stored_claimed;
    reader->stored_claimed = stored;
    reader->next_record += batch->count + batch->damage.records;
    return stream_is_usable(reader->base.stream, err);
}

static struct parse parse_record(const struct records *records, size_t index, fault_set wanted,
                                 struct buffer *message)
{
    const struct text_batch *state = records->decoded;
    struct parse parse = {.fields = state->fields, .wanted = wanted, .message = message};
    state->text->parse(
        (struct view){record_at(records, index), records_size(records, index, 1), true}, &parse);
    return parse;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct chess_kernels *kernels = chess_kernels(((struct text_reader *)base)->simd);
    struct text_batch *state = batch->workspace->state;
    if (batch->is_unread && !cut_batch(state, batch))
        return fail_memory(err);
    const struct records records = batch_records(batch, base->format);
    struct chess_sample *samples = buffer_reuse(&state->samples, records.count * sizeof *samples);
    struct chess_entry_result *results =
        buffer_reuse(&state->results, records.count * sizeof *results);
    if (!samples || !results)
        return fail_memory(err);
    for (size_t i = 0; records.decoded && i < records.count; i++) {
        struct parse parse = parse_record(&records, i, 0, NULL);
        /* A missing field is reported as missing, and not also for the zero in its place. */
        const fault_set implied =
            parse.faults & CHESS_FIELD_MISSING ? CHESS_MOVE_MISSING | CHESS_PLY_MISMATCH : 0;
        unsigned found =
            parse.faults & CHESS_UNDECODABLE ? 0 : kernels->sample_faults(&parse.sample);
        found = state->fields & CHESS_FIELD_960 ? chess_with_960(found, &parse.sample) : found;
        if (state->fields & CHESS_FIELD_GAPS)
            found &= ~(unsigned)CHESS_RESULT_RANGE;
        parse.faults |= found & ~implied;
        chess_normalise(&parse.sample);
        samples[i] = parse.sample;
        results[i] = (struct chess_entry_result){(uint32_t)parse.faults, parse.sample.targets,
                                                 parse.sample.position.turn};
    }
    return true;
}

static field_set fields_shown(const struct format *format, struct view head)
{
    const struct chess_text *text = format->priv;
    struct field_counts counts = {0};
    if (!(format->fields & CHESS_OPTIONAL_FIELDS))
        return format->fields;
    for (size_t at = 0, size; at < CHESS_FIELD_LOOK && !field_counts_are_settled(&counts) &&
                              (size = cut_record(text, head, at));
         at += size) {
        struct parse parse = {0};
        text->parse((struct view){head.bytes + at, size, true}, &parse);
        if (!(parse.faults & CHESS_UNDECODABLE))
            field_counts_add(&counts, chess_fields_shown(&parse.sample),
                             parse.faults |
                                 chess_kernels(SIMD_PORTABLE)->sample_faults(&parse.sample));
    }
    return fields_from_counts(&counts, format);
}

/* Either fault would make the whole file one line, whose errors would not name the cause. */
static const char *why_unreadable(struct span head)
{
    if (span_starts(head, UTF16LE_MARK))
        return "the text is UTF-16; save it as ASCII or UTF-8";
    head = span_trim(head);
    return memchr(head.at, '\r', span_size(head)) && !memchr(head.at, '\n', span_size(head))
               ? "the lines end with CR alone; save them with LF or CRLF"
               : NULL;
}

bool chess_text_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                     struct error *err)
{
    const struct buffer *head = &opening->stream->ahead;
    stream_peek(opening->stream, KIB);
    const char *why = why_unreadable((struct span){head->data, head->data + head->size});
    if (why) {
        damage_set(damage, RULE_UNKNOWN_FORMAT, 0, "%s", why);
        return true;
    }
    struct text_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct text_reader){.base = {.format = opening->format,
                                            .stream = opening->stream,
                                            .is_numbered_late = true,
                                            .claim = claim,
                                            .fetch = fetch},
                                   .simd = opening->dataset->simd,
                                   .line = 1};
    reader->base.fields =
        fields_shown(opening->format, view_ahead(reader, CHESS_FIELD_LOOK + MAX_RECORD));
    *opened = &reader->base;
    return true;
}

static void check_all(const struct check_request *request)
{
    const struct text_batch *state = request->records.decoded;
    chess_check_results(request, BUFFER_ITEMS(&state->results, struct chess_entry_result));
}

static void check(const struct check_request *request)
{
    chess_filter_and_check(request, check_all);
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples)
{
    (void)compute;
    const struct text_batch *state = records->decoded;
    memcpy(samples, BUFFER_ITEMS(&state->samples, struct chess_sample) + first,
           count * sizeof(struct chess_sample));
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    if (!(parse_record(records, index, fault, out).faults & fault))
        chess_describe(format, records, index, fault, out);
}

/* This is fast when records are asked for in order. */
static uint64_t first_line_of(const struct records *records, size_t index)
{
    struct text_batch *state = records->decoded;
    const size_t start = record_start(records, index);
    if (start < state->located) {
        state->located = 0;
        state->located_line = state->first_line;
    }
    state->located_line += count_lines(records->bytes + state->located, start - state->located);
    state->located = start;
    return state->located_line;
}

static void locate(const struct records *records, size_t index, fault_set fault,
                   struct location *place)
{
    const struct parse parse = parse_record(records, index, fault, NULL);
    place->line = first_line_of(records, index) +
                  (parse.faults & fault                                ? parse.wanted_line
                   : fault & (CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL) ? parse.move_line
                                                                       : parse.position_line);
}

/* Records may end up in any order, so each gets a last newline and loses a byte-order mark. */
static void copy(const struct records *records, size_t index, struct buffer *out)
{
    struct span text = {record_at(records, index), record_at(records, index + 1)};
    skip_byte_order_mark(&text);
    buffer_append(out, text.at, span_size(text));
    if (text.end[-1] != '\n')
        buffer_print(out, "\n");
}

const struct record_ops chess_text_record_ops = {
    .check = check,
    .describe = describe,
    .show = chess_show,
    .locate = locate,
    .copy = copy,
    .decode = decode,
};
