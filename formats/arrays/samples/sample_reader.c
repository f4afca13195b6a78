#include "formats/arrays/samples/sample_reader.h"

#include <stdlib.h>

#define MAX_STUDIED_BYTES (8 * MIB)

enum {
    MAX_STUDIED = 256,
    /* Each record has a cell in every field, however few of them it names. */
    MAX_BATCH_RECORDS = 1024,
};

static void add_start(struct buffer *starts, size_t start)
{
    if (starts->size == 0)
        buffer_append(starts, &(uint32_t){0}, sizeof(uint32_t));
    buffer_append(starts, &(uint32_t){(uint32_t)start}, sizeof(uint32_t));
}

void stretch_end_record(struct stretch *stretch, uint64_t offset)
{
    if (stretch->count++ == 0)
        stretch->offset = offset;
    add_start(&stretch->starts, stretch->stored.size);
    add_start(&stretch->note_starts, stretch->notes.size);
}

static struct framed framed_at(const struct stretch *stretch, size_t index)
{
    const uint32_t *start = BUFFER_ITEMS(&stretch->starts, uint32_t) + index;
    const uint32_t *note = BUFFER_ITEMS(&stretch->note_starts, uint32_t) + index;
    return (struct framed){stretch->stored.data + start[0], stretch->notes.data + note[0],
                           start[1] - start[0], note[1] - note[0]};
}

struct framed framed_in_table(const struct table *table, size_t index)
{
    return framed_at(table->priv, index);
}

static void stretch_free(struct stretch *stretch)
{
    buffer_free(&stretch->stored);
    buffer_free(&stretch->notes);
    buffer_free(&stretch->starts);
    buffer_free(&stretch->note_starts);
}

static uint64_t weight_of(const struct stretch *stretch)
{
    return stretch->stored.size + stretch->notes.size + stretch->extra_weight;
}

static bool read_stretch(struct sample_reader *reader, struct stretch *stretch, struct error *err)
{
    *stretch = (struct stretch){stretch->stored, stretch->notes, stretch->starts,
                                stretch->note_starts, .offset = reader->stream->offset};
    stretch->starts.size = stretch->note_starts.size = 0;
    stretch->stored.size = stretch->notes.size = 0;
    bool has_memory = buffer_reserve(&stretch->stored, 1) && buffer_reserve(&stretch->notes, 1);
    while (has_memory && stretch->count < reader->capacity && weight_of(stretch) < TABLE_BYTES &&
           !stretch->damage.records && !stretch->is_closed && !stretch->is_last) {
        if (!reader->methods->frame(reader, stretch, err))
            return false;
        has_memory = !stretch->stored.failed && !stretch->notes.failed && !stretch->starts.failed &&
                     !stretch->note_starts.failed;
    }
    if (!has_memory)
        return fail_memory(err);
    if (!stream_is_usable(reader->stream, err))
        return false;
    stretch->stored_bytes =
        source_stored_position(&reader->stream->source) - reader->stored_claimed;
    reader->stored_claimed += stretch->stored_bytes;
    return true;
}

static struct stretch *queued(const struct sample_reader *reader, size_t index)
{
    return &BUFFER_ITEMS(&reader->queue, struct stretch)[index];
}

static size_t queue_length(const struct sample_reader *reader)
{
    return BUFFER_COUNT(&reader->queue, struct stretch);
}

static bool read_ahead(struct sample_reader *reader, struct error *err)
{
    for (uint64_t records = 0, bytes = 0; records < MAX_STUDIED && bytes < MAX_STUDIED_BYTES;) {
        buffer_append(&reader->queue, &(struct stretch){0}, sizeof(struct stretch));
        if (reader->queue.failed)
            return fail_memory(err);
        struct stretch *stretch = queued(reader, queue_length(reader) - 1);
        if (!read_stretch(reader, stretch, err))
            return false;
        records += max_u64(stretch->count, 1);
        bytes += stretch->stored.size + stretch->notes.size;
        if (stretch->is_last)
            break;
    }
    return true;
}

/* The first records, parsed. */
struct first_records {
    struct sample samples[MAX_STUDIED];
    size_t count;
    struct arena arena;
};

/* Which they are does not depend on how the stretches were cut. */
static void parse_first_records(const struct sample_reader *reader,
                                struct first_records *first_records)
{
    uint64_t records = 0;
    uint64_t bytes = 0;
    uint64_t made_bytes = 0;
    first_records->count = 0;
    arena_reset(&first_records->arena);
    for (size_t i = 0; i < queue_length(reader); i++) {
        for (size_t j = 0; j < queued(reader, i)->count && records++ < MAX_STUDIED &&
                           max_u64(bytes, made_bytes) < MAX_STUDIED_BYTES;
             j++) {
            struct sample *sample = &first_records->samples[first_records->count];
            *sample =
                (struct sample){reader->dataset, &first_records->arena, .items = sample->items};
            sample->items.size = 0;
            const struct framed record = framed_at(queued(reader, i), j);
            reader->methods->parse(reader, record, sample);
            bytes += record.size + record.notes_size;
            made_bytes += sample->made_bytes;
            first_records->count += !sample->is_discarded;
        }
    }
}

static bool learn_fields(struct sample_reader *reader, struct error *err)
{
    struct first_records *first_records = calloc(1, sizeof *first_records);
    if (!first_records)
        return fail_memory(err);
    parse_first_records(reader, first_records);
    bool going = !first_records->arena.failed;
    if (going) {
        reader->methods->study(reader, first_records->samples, first_records->count);
        parse_first_records(reader, first_records);
    }
    const struct schema_inference schema_inference = {first_records->samples, first_records->count,
                                                      reader->dataset->options, reader->split.text,
                                                      reader->methods->is_lenient};
    going = ((going && !first_records->arena.failed) || fail_memory(err)) &&
            infer_schema(&reader->inferred_schema, &schema_inference, err);
    for (size_t i = 0; i < MAX_STUDIED; i++)
        buffer_free(&first_records->samples[i].items);
    arena_free(&first_records->arena);
    free(first_records);
    return going;
}

static size_t capacity_for(const struct dataset *dataset, const struct schema *schema)
{
    size_t most = MAX_BATCH_RECORDS;
    size_t dense_size = 0;
    for (size_t i = 0; i < field_count(schema); i++) {
        const struct field *field = field_at(schema, i);
        most = field->form == FORM_IMAGE ? MAX_TABLE_IMAGES : most;
        dense_size += field->form == FORM_DENSE ? field_size(field) : 0;
    }
    return min_u64(most, table_capacity(dataset, dense_size));
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
    const struct buffer kept = *a;
    *a = *b;
    *b = kept;
}

static struct buffer copy_into(struct arena *arena, const struct buffer *buffer)
{
    return (struct buffer){.data = (uint8_t *)arena_copy(arena, buffer->data, buffer->size),
                           .size = buffer->size};
}

/* Gives the stretch's bytes to the table, whose `priv` then views them. */
static bool hand_over(struct stretch *stretch, struct table *table, struct batch *batch)
{
    const size_t whole_size =
        stretch->count ? BUFFER_ITEMS(&stretch->starts, uint32_t)[stretch->count] : 0;
    if (stretch->count == 0)
        add_start(&stretch->starts, 0);
    struct stretch *view = table->priv = arena_allocate(&table->arena, sizeof *view);
    if (!view)
        return false;
    *view = *stretch;
    view->notes = copy_into(&table->arena, &stretch->notes);
    view->note_starts = copy_into(&table->arena, &stretch->note_starts);
    swap_buffers(&stretch->stored, &table->stored);
    swap_buffers(&stretch->starts, &table->starts);

    batch->bytes = table->stored.data;
    batch->starts = BUFFER_ITEMS(&table->starts, uint32_t);
    batch->torn_size = table->stored.size - whole_size;
    batch->torn = batch->torn_size ? table->stored.data + whole_size : NULL;
    batch->count = stretch->count;
    batch->offset = stretch->offset;
    batch->stored_bytes = stretch->stored_bytes;
    batch->damage = stretch->damage;
    batch->last = stretch->is_last;
    return !table->arena.failed && !table->starts.failed;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct sample_reader *reader = (struct sample_reader *)base;
    const bool is_queued = reader->queue_used < queue_length(reader);
    struct stretch *stretch = is_queued ? queued(reader, reader->queue_used++) : &reader->spare;
    if (!is_queued && !read_stretch(reader, stretch, err))
        return false;
    struct table *table = table_begin(batch, base->format, reader->dataset,
                                      &reader->inferred_schema.schema, reader->split.text);
    if (!table || !hand_over(stretch, table, batch))
        return fail_memory(err);
    if (is_queued)
        stretch_free(stretch);
    batch->first_record = reader->next_record;
    reader->next_record += batch->count + batch->damage.records;
    return true;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct sample_reader *reader = (struct sample_reader *)base;
    struct table *table = table_of(batch);
    if (reader->methods->has_keys)
        table->members = arena_zeros(&table->arena, batch->count * sizeof(const char *));
    struct filler *filler =
        table_set_count(table, batch->count) ? filler_begin(&reader->inferred_schema, table) : NULL;
    struct buffer items = {0};
    for (size_t i = 0; filler && i < batch->count && !table->arena.failed; i++) {
        struct sample sample = {reader->dataset, &table->arena, table, i, .items = items};
        sample.items.size = 0;
        reader->methods->parse(reader, framed_in_table(table, i), &sample);
        if (!table->arena.failed)
            filler_add(filler, &sample);
        items = sample.items;
    }
    buffer_free(&items);
    return !table->arena.failed || fail_memory(err);
}

static void close_reader(struct reader *base)
{
    struct sample_reader *reader = (struct sample_reader *)base;
    if (reader->methods->free)
        reader->methods->free(reader);
    for (size_t i = 0; i < queue_length(reader); i++)
        stretch_free(queued(reader, i));
    buffer_free(&reader->queue);
    stretch_free(&reader->spare);
    inferred_schema_free(&reader->inferred_schema);
    stream_close(reader->stream);
    free(reader);
}

bool sample_reader_open(const struct sample_methods *methods, const struct opening *opening,
                        struct reader **opened, struct error *err)
{
    const struct dataset *dataset = opening->dataset;
    struct sample_reader *reader = calloc(1, methods->reader_size);
    if (!reader)
        return fail_memory(err);
    reader->base = (struct reader){.format = opening->format,
                                   .is_voted = true,
                                   .claim = claim,
                                   .fetch = fetch,
                                   .close = close_reader};
    reader->methods = methods;
    reader->dataset = dataset;
    reader->stream = opening->stream;
    reader->split = split_named(opening->split);
    reader->capacity = min_u64(MAX_TABLE_IMAGES, table_capacity(dataset, 0));
    if (!read_ahead(reader, err) || !learn_fields(reader, err)) {
        reader->stream = NULL;
        reader_close(&reader->base);
        return false;
    }
    const struct schema *schema = &reader->inferred_schema.schema;
    reader->capacity = capacity_for(dataset, schema);
    /* Shards need every field, and one may first appear in the last record. */
    reader->base.prescan_is_brief =
        dataset->purpose != PURPOSE_SHARDS && !prescan_needs_records(dataset, schema);
    *opened = &reader->base;
    return true;
}
