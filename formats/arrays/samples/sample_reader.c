#include "formats/arrays/samples/sample_reader.h"

#include <stdlib.h>

#include "formats/arrays/samples/guessing.h"

#define MAX_SAMPLED_BYTES (8 * MIB)

enum {
    /* Each record has a cell in every field, however few of them it names. */
    MAX_BATCH_RECORDS = 1024,
};

static void add_start(struct buffer *starts, size_t start)
{
    if (starts->size == 0)
        buffer_append(starts, &(uint32_t){0}, sizeof(uint32_t));
    buffer_append(starts, &(uint32_t){(uint32_t)start}, sizeof(uint32_t));
}

void chunk_end_record(struct record_chunk *chunk, uint64_t offset)
{
    if (chunk->count++ == 0)
        chunk->offset = offset;
    add_start(&chunk->starts, chunk->stored.size);
    add_start(&chunk->note_starts, chunk->notes.size);
}

static struct framed framed_at(const struct record_chunk *chunk, size_t index)
{
    const uint32_t *start = BUFFER_ITEMS(&chunk->starts, uint32_t) + index;
    const uint32_t *note = BUFFER_ITEMS(&chunk->note_starts, uint32_t) + index;
    return (struct framed){.bytes = chunk->stored.data + start[0],
                           .notes = chunk->notes.data + note[0],
                           .size = start[1] - start[0],
                           .notes_size = note[1] - note[0]};
}

struct framed framed_in_table(const struct table *table, size_t index)
{
    return framed_at(table->priv, index);
}

static void chunk_free(struct record_chunk *chunk)
{
    buffer_free(&chunk->stored);
    buffer_free(&chunk->notes);
    buffer_free(&chunk->starts);
    buffer_free(&chunk->note_starts);
}

static uint64_t weight_of(const struct record_chunk *chunk)
{
    return chunk->stored.size + chunk->notes.size + chunk->extra_weight;
}

/* Returns where the record after the chunk starts, or 0 unless it follows the chunk at once. */
static uint64_t chunk_end(const struct record_chunk *chunk)
{
    return chunk->is_closed || chunk->is_last ? 0 : chunk->offset + chunk->stored.size;
}

static bool has_room(const struct sample_reader *reader, const struct record_chunk *chunk,
                     uint64_t limit)
{
    return chunk->count < range_capacity(limit, reader->capacity) &&
           weight_of(chunk) < range_capacity(limit, TABLE_BYTES) &&
           (chunk->count == 0 || chunk_end(chunk) < limit) && !chunk->damage.records &&
           !chunk->is_closed && !chunk->is_last;
}

static bool read_record_chunk(struct sample_reader *reader, struct record_chunk *chunk,
                              uint64_t limit, struct error *err)
{
    *chunk = (struct record_chunk){.stored = chunk->stored,
                                   .notes = chunk->notes,
                                   .starts = chunk->starts,
                                   .note_starts = chunk->note_starts,
                                   .offset = reader->stream->offset};
    chunk->starts.size = chunk->note_starts.size = 0;
    chunk->stored.size = chunk->notes.size = 0;
    bool has_memory = buffer_reserve(&chunk->stored, 1) && buffer_reserve(&chunk->notes, 1);
    while (has_memory && has_room(reader, chunk, limit)) {
        if (!reader->methods->frame(reader, chunk, err))
            return false;
        has_memory = !chunk->stored.failed && !chunk->notes.failed && !chunk->starts.failed &&
                     !chunk->note_starts.failed;
    }
    return has_memory ? stream_is_usable(reader->stream, err) : fail_memory(err);
}

static struct record_chunk *queued(const struct sample_reader *reader, size_t index)
{
    return &BUFFER_ITEMS(&reader->queue, struct record_chunk)[index];
}

static size_t queue_length(const struct sample_reader *reader)
{
    return BUFFER_COUNT(&reader->queue, struct record_chunk);
}

static bool read_ahead(struct sample_reader *reader, struct error *err)
{
    for (uint64_t records = 0, bytes = 0;
         records < MAX_SAMPLED_RECORDS && bytes < MAX_SAMPLED_BYTES;) {
        buffer_append(&reader->queue, &(struct record_chunk){0}, sizeof(struct record_chunk));
        if (reader->queue.failed)
            return fail_memory(err);
        struct record_chunk *chunk = queued(reader, queue_length(reader) - 1);
        if (!read_record_chunk(reader, chunk, NO_LIMIT, err))
            return false;
        records += max_u64(chunk->count, 1);
        bytes += chunk->stored.size + chunk->notes.size;
        if (chunk->is_last)
            break;
    }
    return true;
}

/* The choice of records does not depend on where the chunks end. */
static void parse_first_records(const void *context, struct first_records *first)
{
    const struct sample_reader *reader = context;
    uint64_t records = 0;
    uint64_t bytes = 0;
    uint64_t made_bytes = 0;
    for (size_t i = 0; i < queue_length(reader); i++) {
        for (size_t j = 0; j < queued(reader, i)->count && records++ < MAX_SAMPLED_RECORDS &&
                           max_u64(bytes, made_bytes) < MAX_SAMPLED_BYTES;
             j++) {
            struct sample *sample = add_first_record(first, reader->dataset);
            const struct framed record = framed_at(queued(reader, i), j);
            reader->methods->parse(reader, record, sample);
            bytes += record.size + record.notes_size;
            made_bytes += sample->made_bytes;
        }
    }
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

static struct table *begin_table(const struct sample_reader *reader, struct batch *batch)
{
    return table_begin(batch, reader->base.format, reader->dataset, &reader->inferred.schema,
                       reader->split.text);
}

/* Moves the chunk's bytes to the table, and points `table->priv` at a copy of the chunk. */
static bool move_to_table(struct record_chunk *chunk, struct table *table, struct batch *batch)
{
    const size_t whole_size =
        chunk->count ? BUFFER_ITEMS(&chunk->starts, uint32_t)[chunk->count] : 0;
    if (chunk->count == 0)
        add_start(&chunk->starts, 0);
    struct record_chunk *view = table->priv = arena_allocate(&table->arena, sizeof *view);
    if (!view)
        return false;
    *view = *chunk;
    view->notes = copy_into(&table->arena, &chunk->notes);
    view->note_starts = copy_into(&table->arena, &chunk->note_starts);
    swap_buffers(&chunk->stored, &table->stored);
    swap_buffers(&chunk->starts, &table->starts);

    batch->bytes = table->stored.data;
    batch->starts = BUFFER_ITEMS(&table->starts, uint32_t);
    batch->torn_size = table->stored.size - whole_size;
    batch->torn = batch->torn_size ? table->stored.data + whole_size : NULL;
    batch->count = chunk->count;
    batch->offset = chunk->offset;
    batch->damage = chunk->damage;
    batch->last = chunk->is_last;
    return !table->arena.failed && !table->starts.failed;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct sample_reader *reader = (struct sample_reader *)base;
    if (ranges_claim(&reader->ranges, batch))
        return true;
    const bool is_queued = reader->queue_used < queue_length(reader);
    struct record_chunk *chunk = is_queued ? queued(reader, reader->queue_used++) : &reader->spare;
    if (!is_queued && !read_record_chunk(reader, chunk, reader->ranges.limit, err))
        return false;
    const uint64_t end = is_queued ? 0 : chunk_end(chunk);
    struct table *table = begin_table(reader, batch);
    if (!table || !move_to_table(chunk, table, batch))
        return fail_memory(err);
    if (is_queued)
        chunk_free(chunk);
    ranges_end_batch(&reader->ranges, batch, batch->offset, end);
    return true;
}

uint64_t cut_samples(const struct reader *base, struct sample_reader *own, uint64_t limit,
                     struct batch *batch)
{
    const struct sample_reader *reader = (const struct sample_reader *)base;
    own->methods = reader->methods;
    own->dataset = reader->dataset;
    own->capacity = reader->capacity;
    /* The chunk borrows the table's largest buffer, and move_to_table gives it back. */
    struct record_chunk chunk = {0};
    struct table *table = begin_table(reader, batch);
    if (!table)
        return 0;
    swap_buffers(&chunk.stored, &table->stored);
    struct error ignored; /* `claim` cuts these records again, and reports what it meets. */
    const bool is_read = read_record_chunk(own, &chunk, limit, &ignored) &&
                         !own->base.notices.size && !own->base.notices.failed;
    const uint64_t end = chunk_end(&chunk);
    const bool is_cut = is_read && move_to_table(&chunk, table, batch);
    chunk_free(&chunk);
    notices_free(&own->base.notices);
    return is_cut ? end : 0;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct sample_reader *reader = (struct sample_reader *)base;
    struct table *table = table_of(batch);
    if (reader->methods->has_keys)
        table->members = arena_zeros(&table->arena, batch->count * sizeof(const char *));
    struct filler *filler =
        table_set_count(table, batch->count) ? filler_begin(&reader->inferred, table) : NULL;
    pool_begin(&table->pool, &reader->pool_key, reader->inferred.choice.digest);
    table->pool.is_partial = in_prescan(reader->dataset) && base->prescan_is_brief;
    struct sample_counter counter = {.evidence = &table->pool.evidence,
                                     .label = &reader->inferred.label};
    const bool checks = reader->methods->check && !in_prescan(reader->dataset);
    struct buffer items = {0};
    for (size_t i = 0; filler && i < batch->count && !table->arena.failed; i++) {
        struct sample sample = {.dataset = reader->dataset,
                                .arena = &table->arena,
                                .table = table,
                                .index = i,
                                .items = items};
        sample.items.size = 0;
        reader->methods->parse(reader, framed_in_table(table, i), &sample);
        items = sample.items;
        if (table->arena.failed)
            break;
        count_sample(&counter, &sample);
        if (checks)
            reader->methods->check(&sample);
        filler_add(filler, &sample);
    }
    sample_counter_end(&counter);
    buffer_free(&items);
    return !table->arena.failed || fail_memory(err);
}

static void close_reader(struct reader *base)
{
    struct sample_reader *reader = (struct sample_reader *)base;
    if (reader->methods->free)
        reader->methods->free(reader);
    for (size_t i = 0; i < queue_length(reader); i++)
        chunk_free(queued(reader, i));
    buffer_free(&reader->queue);
    chunk_free(&reader->spare);
    inferred_schema_free(&reader->inferred);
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
                                   .has_inferred_schema = true,
                                   .claim = claim,
                                   .fetch = fetch,
                                   .close = close_reader};
    reader->methods = methods;
    reader->dataset = dataset;
    reader->stream = opening->stream;
    ranges_init(&reader->ranges, &reader->base, opening->stream, methods->ranges);
    reader->split = split_named(opening->split);
    if (methods->begin)
        methods->begin(reader, opening);
    reader->capacity = min_u64(MAX_TABLE_IMAGES, table_capacity(dataset, 0));
    reader->pool_key = pool_key_of(opening->format, choose_sample_schema, &methods->inference, NULL,
                                   opening->split);
    /* Batches end in the same places whether or not the schema is settled. */
    if (!read_ahead(reader, err) || !find_schema(&reader->inferred, &reader->pool_key, dataset,
                                                 parse_first_records, reader, err)) {
        reader->stream = NULL;
        reader_close(&reader->base);
        return false;
    }
    reader->capacity = capacity_for(dataset, &reader->inferred.schema);
    adopt_schema(&reader->base, &reader->inferred, dataset);
    *opened = &reader->base;
    return true;
}
