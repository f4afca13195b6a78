/* Leela Zero's chunks. `claim` finds where the records end, and `fetch` decodes them. */
#include "formats/go/leelazero_chunk.h"

#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/common/resync.h"

static bool is_named_like_chunk(const char *name)
{
    const size_t length = strlen(name), suffix = strlen(gzip_codec.extension);
    return length > suffix && text_ends_with(name, gzip_codec.extension) &&
           is_digit(name[length - suffix - 1]);
}

static enum probe_score probe(const struct probe_data *data)
{
    const struct view head = {data->head, data->size, data->is_whole};
    const enum probe_score score =
        starts_leela_binary(head) || starts_sai(head) ? PROBE_SURE : probe_leela_text(data);
    const bool is_damaged_chunk = !score && data->is_last_look && is_named_like_chunk(data->name) &&
                                  (may_be_leela_text(head) || may_be_leela_binary(head));
    return is_damaged_chunk ? PROBE_WEAK : score;
}

static bool is_ruined_chunk(const struct stream *stream, const char *name)
{
    return is_named_like_chunk(name) &&
           (!stream->members || all_zero(stream->ahead.data, stream->ahead.size) ||
            stream_has_damage(stream));
}

static struct view limit_view(struct view view)
{
    view.is_last &= view.size <= LEELA_MAX_LOOK;
    view.size = min_u64(view.size, LEELA_MAX_LOOK);
    return view;
}

static void count_passed_lines(struct chunk_reader *reader, struct leela_piece piece)
{
    reader->next_line += reader->next_line ? piece.lines : 0;
}

static void pass(struct chunk_reader *reader, struct leela_piece piece)
{
    stream_skip(reader->base.stream, piece.size);
    count_passed_lines(reader, piece);
}

static struct resync_step test_for_record(struct resync *search, struct view rest)
{
    struct chunk_reader *reader = search->context;
    const struct leela_piece piece = reader->form->cut(limit_view(rest), true);
    if (piece.kind == LEELA_RECORD)
        return (struct resync_step){.is_found = true};
    count_passed_lines(reader, piece);
    return (struct resync_step){.size = piece.size};
}

static void pass_garbage(struct chunk_reader *reader, struct leela_piece piece,
                         struct damage *damage)
{
    const uint64_t start = reader->base.stream->offset;
    pass(reader, piece);
    struct resync search = {.stream = reader->base.stream,
                            .min_size = 1,
                            .view_size = LEELA_MAX_LOOK,
                            .limit = UINT64_MAX,
                            .context = reader};
    const bool resumes = resync(&search, test_for_record) == RESYNC_FOUND;
    describe_clean_gap(damage, start, reader->base.stream->offset - start, resumes, "record");
    damage->stored_bytes *= stream_stored_ratio(reader->base.stream);
}

/* `torn` is all that is left before a break. Returns whether the stream ends there. */
static bool pass_break(struct chunk_reader *reader, struct view torn, struct batch *batch)
{
    const uint64_t start = reader->base.stream->offset;
    batch_keep_torn(batch, torn.bytes, torn.size);
    if (stream_pass_break(reader->base.stream, &batch->damage)) {
        reader->next_line = 0;
        return false;
    }
    if (torn.size > 0) {
        damage_set(&batch->damage, RULE_TRUNCATED, torn.size,
                   "the file ends %zu bytes into a record", torn.size);
        batch->damage.offset = start;
        batch->damage.stored_bytes *= stream_stored_ratio(reader->base.stream);
    }
    return true;
}

static void add_start(struct table *table)
{
    const uint32_t start = (uint32_t)table->stored.size;
    buffer_append(&table->starts, &start, sizeof start);
}

/* Takes records until there are enough, or up to and including damage. */
static void gather(struct chunk_reader *reader, struct table *table, size_t capacity,
                   struct batch *batch)
{
    struct chunk_batch *priv = table->priv;
    for (add_start(table); batch->count < capacity && table->stored.size < TABLE_BYTES;) {
        const struct view view = limit_view(stream_view(reader->base.stream, LEELA_MAX_LOOK));
        const struct leela_piece piece =
            view.size ? reader->form->cut(view, false) : (struct leela_piece){LEELA_TORN, 0, 0};
        if (piece.kind == LEELA_TORN)
            batch->last = pass_break(reader, view, batch);
        if (piece.kind == LEELA_GARBAGE)
            pass_garbage(reader, piece, &batch->damage);
        if (piece.kind != LEELA_RECORD)
            return;
        buffer_append(&table->stored, view.bytes, piece.size);
        /* A last line gets a newline, so that another file's records can follow it. */
        if (reader->form->has_lines && view.bytes[piece.size - 1] != '\n')
            buffer_print(&table->stored, "\n");
        add_start(table);
        priv->line_counts[batch->count++] = piece.lines;
        pass(reader, piece);
    }
}

static void note_origin(struct stream *stream, const struct table *table, const struct batch *batch,
                        struct leela_origin *origin)
{
    origin->offset = batch->offset;
    origin->is_whole =
        !batch->damage.records && stream->offset - batch->offset == table->stored.size;
    if (origin->is_whole && stream_view(stream, LEELA_MAX_LOOK).size == 0)
        origin->original = original_of(stream);
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct chunk_reader *reader = (struct chunk_reader *)base;
    struct table *table =
        table_begin(batch, base->format, reader->dataset, &reader->schema, reader->split.text);
    const size_t capacity =
        in_prescan(reader->dataset)
            ? 1
            : table_capacity(reader->dataset, LEELA_PLANES_SIZE + LEELA_POLICY_SIZE);
    struct chunk_batch *priv =
        table ? arena_zeros(&table->arena, sizeof *priv + capacity * sizeof(uint32_t)) : NULL;
    const char *previous =
        priv ? arena_copy(&table->arena, reader->previous.data, reader->previous.size) : NULL;
    if (!previous)
        return fail_memory(err);
    priv->previous = span_of(previous, reader->previous.size);
    priv->first_line = reader->next_line;
    table->priv = priv;
    batch->first_record = reader->next_record;
    batch->offset = reader->base.stream->offset;
    gather(reader, table, capacity, batch);
    if (table->stored.failed || table->starts.failed || !table_set_count(table, batch->count))
        return fail_memory(err);

    note_origin(reader->base.stream, table, batch, &priv->origin);
    batch->bytes = table->stored.data;
    batch->starts = BUFFER_ITEMS(&table->starts, uint32_t);
    batch->stored_bytes =
        (uint64_t)((double)table->stored.size * stream_stored_ratio(reader->base.stream) +
                   batch->damage.stored_bytes);
    reader->next_record += batch->count + batch->damage.records;
    reader->previous.size = 0;
    if (batch->count > 0 && !batch->damage.records)
        buffer_append(&reader->previous, batch->bytes + batch->starts[batch->count - 1],
                      table->stored.size - batch->starts[batch->count - 1]);
    return (!reader->previous.failed || fail_memory(err)) &&
           stream_is_usable(reader->base.stream, err);
}

/* Place 0 of the columns holds the previous batch's last record, and this batch's follow. */
static struct leela_slot slot_at(uint8_t *const *columns, size_t place)
{
    return (struct leela_slot){.planes = columns[LEELA_FIELD_PLANES] + place * LEELA_PLANES_SIZE,
                               .policy = columns[LEELA_FIELD_POLICY] + place * LEELA_POLICY_SIZE,
                               .turn = columns[LEELA_FIELD_TURN] + place,
                               .result = columns[LEELA_FIELD_RESULT] + place};
}

static bool decode(const struct leela_form *form, struct span stored, struct leela_slot slot,
                   struct leela_error *error)
{
    error->fault = FAULT_SYNTAX;
    error->line = 0;
    return span_size(stored) > 0 && form->decode(stored, slot, error);
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct chunk_reader *reader = (struct chunk_reader *)base;
    struct table *table = table_of(batch);
    const struct chunk_batch *priv = table->priv;
    uint8_t *columns[LEELA_FIELDS];
    for (size_t i = 0; i < LEELA_FIELDS; i++) {
        const size_t size = field_size(field_at(&table->schema, i));
        columns[i] = arena_zeros(&table->arena, (1 + table->count) * size);
        table_column(table, i)->values = columns[i] ? columns[i] + size : NULL;
    }
    if (priv->first_line)
        table->lines = arena_allocate(&table->arena, table->count * sizeof *table->lines);
    if (table->arena.failed)
        return fail_memory(err);

    struct leela_error error;
    bool has_previous = decode(reader->form, priv->previous, slot_at(columns, 0), &error);
    uint64_t line = priv->first_line;
    for (size_t i = 0; i < table->count; line += priv->line_counts[i++]) {
        const struct span stored = {batch->bytes + batch->starts[i],
                                    batch->bytes + batch->starts[i + 1]};
        const bool is_decoded = decode(reader->form, stored, slot_at(columns, i + 1), &error);
        if (table->lines)
            table->lines[i] = line + (is_decoded ? 0 : error.line);
        if (!is_decoded)
            table_fault(table, i, error.fault, "%s", error.why.message);
        else if (has_previous)
            check_leela_sequence(table, i, slot_at(columns, i), slot_at(columns, i + 1));
        has_previous = is_decoded;
    }
    return true;
}

void leela_cut_game(struct table *table, size_t index, const struct leela_record *record)
{
    const struct check_request *request = ((const struct chunk_batch *)table->priv)->request;
    if (!request->game_cutter || table->faults[index] & request->uncounted ||
        !leela_should_cut(request->game_cutter, record))
        return;
    table->faults[index] |= ARRAY_FILTERED;
    table->all_faults |= ARRAY_FILTERED;
}

static void check(const struct check_request *request)
{
    const struct table *table = request->records.decoded;
    if (table)
        ((struct chunk_batch *)table->priv)->request = request;
    process_table(request);
}

static void close_reader(struct reader *base)
{
    struct chunk_reader *reader = (struct chunk_reader *)base;
    schema_free(&reader->schema);
    buffer_free(&reader->previous);
    free(reader);
}

static bool open_chunk(const struct opening *opening, struct reader **opened, struct damage *damage,
                       struct error *err)
{
    stream_peek(opening->stream, LEELA_MAX_LOOK / 2);
    const struct view head = {opening->stream->ahead.data, opening->stream->ahead.size, true};
    if (starts_sai(head)) {
        damage_set(damage, RULE_UNKNOWN_FORMAT, 0,
                   "this is a chunk of SAI, which adds the komi and more to Leela Zero's records, "
                   "and is not read");
        return true;
    }
    struct chunk_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    reader->base = (struct reader){.format = opening->format,
                                   .prescan_is_brief = true,
                                   .claim = claim,
                                   .fetch = fetch,
                                   .close = close_reader};
    reader->dataset = opening->dataset;
    reader->name = opening->name;
    reader->excerpt = excerpt_begin(opening->stream, 0);
    reader->form = may_be_leela_binary(head) ? &leela_binary_form : &leela_text_form;
    reader->next_line = reader->form->has_lines;
    reader->split = split_named(opening->split);
    reader->schema.known_schema = &leelazero_known_schema;
    for (const struct known_field *known = leela_fields; known < leela_fields + LEELA_FIELDS;
         known++) {
        struct field *field = schema_add(&reader->schema, known->name, FORM_DENSE, known->dtype);
        if (!field) {
            reader_close(&reader->base);
            return fail_memory(err);
        }
        field->shape = known->shape;
    }
    schema_finish(&reader->schema, opening->dataset->options);
    reader->base.stream = opening->stream;
    *opened = &reader->base;
    return true;
}

static enum probe_score probe_name(const char *name)
{
    return text_ends_with(name, ".gz") ? PROBE_WEAK : PROBE_NONE;
}

const struct format leelazero_format = {
    .name = "leelazero",
    .summary = "Leela Zero's Go training chunks, as text or binary",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .traits = {.is_self_play = true, .has_known_schema = true, .keeps_games = true},
    .probe = probe,
    .layout = {.probe_name = probe_name, .is_ruined_file = is_ruined_chunk},
    .open = open_chunk,
    .records = &(const struct record_ops){.check = check, ARRAY_RECORD_OPS},
    .write = &(const struct write_ops){.open_writer = open_leela_writer,
                                       .game_cutter_size = sizeof(struct leela_game_cutter)},
    .priv = &(const struct array_format){.format_group = "leelazero", .pack = pack_leela_records},
};
