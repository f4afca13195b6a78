/* A shard's tensors lie one after another, and its record count is not known until it is full. So
 * they are laid out for a guessed capacity, and moved when the guess proves wrong. */
#include "formats/shards/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"

#define MOVE_SIZE MIB

enum {
    GROWTH = 4,
};

struct shard_writer {
    const char *folder;
    struct shard_schema schema;
    uint64_t records_per_shard, expected_records, total_records;
    json_t *finished_shards;
    struct buffer scratch;

    int fd;
    uint64_t records, capacity;
    XXH3_state_t *hashes[MOST_TENSORS];
    struct buffer sums[MOST_TENSORS];
};

static bool lacks_memory(void)
{
    errno = ENOMEM;
    return false;
}

struct shard_writer *shard_writer_open(const char *folder, const struct shard_schema *schema,
                                       uint64_t records_per_shard, uint64_t expected_records)
{
    struct shard_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct shard_writer){
        folder,  *schema, records_per_shard, expected_records, .finished_shards = json_array(),
        .fd = -1};
    bool ready = writer->finished_shards != NULL;
    for (size_t i = 0; i < schema->tensor_count; i++) {
        writer->hashes[i] = XXH3_createState();
        ready &= writer->hashes[i] && XXH3_64bits_reset(writer->hashes[i]) == XXH_OK;
    }
    if (ready)
        return writer;
    shard_writer_close(writer);
    return NULL;
}

void shard_writer_close(struct shard_writer *writer)
{
    if (!writer)
        return;
    if (writer->fd >= 0)
        close(writer->fd);
    for (size_t i = 0; i < writer->schema.tensor_count; i++) {
        XXH3_freeState(writer->hashes[i]);
        buffer_free(&writer->sums[i]);
    }
    json_decref(writer->finished_shards);
    buffer_free(&writer->scratch);
    free(writer);
}

void shard_columns_from_rows(const struct shard_schema *schema, const uint8_t *rows, size_t count,
                             struct buffer *columns)
{
    uint8_t *column = buffer_reuse(columns, count * schema->record_bytes);
    for (size_t i = 0; column && i < schema->tensor_count; i++) {
        rows_to_column(schema->tensors[i], rows, schema->family->shard_format->record_size, count,
                       column);
        column += count * schema->tensors[i]->size;
    }
}

static int create_part(const struct shard_writer *writer, const char *name)
{
    char *path = path_join(writer->folder, name);
    int fd = path ? create_file(path) : -1;
    int cause = errno;
    free(path);
    errno = cause;
    return fd;
}

static bool start_shard(struct shard_writer *writer)
{
    const uint64_t written = writer->total_records;
    const uint64_t guess =
        writer->expected_records > written ? writer->expected_records - written : written;
    writer->capacity = min_u64(writer->records_per_shard, guess > 0 ? guess : SHARD_BLOCK_RECORDS);
    writer->records = 0;
    writer->fd = create_part(writer, shard_name(json_array_size(writer->finished_shards)).text);
    return writer->fd >= 0;
}

/* The ranges may overlap. */
static bool move_range(struct shard_writer *writer, uint64_t from, uint64_t to, uint64_t size)
{
    uint8_t *bytes = buffer_reuse(&writer->scratch, MOVE_SIZE);
    if (!bytes)
        return lacks_memory();
    for (uint64_t done = 0; from != to && done < size;) {
        const size_t count = min_u64(MOVE_SIZE, size - done);
        const uint64_t at = to < from ? done : size - done - count;
        if (read_at(writer->fd, bytes, count, from + at) != count) {
            errno = errno ? errno : EIO;
            return false;
        }
        if (!write_at(writer->fd, bytes, count, to + at))
            return false;
        done += count;
    }
    return true;
}

static bool set_capacity(struct shard_writer *writer, uint64_t capacity)
{
    const struct shard_schema *schema = &writer->schema;
    for (size_t step = 0; step < schema->tensor_count; step++) {
        size_t i = capacity < writer->capacity ? step : schema->tensor_count - 1 - step;
        if (!move_range(writer, shard_tensor_offset(schema, i, writer->capacity),
                        shard_tensor_offset(schema, i, capacity),
                        writer->records * schema->tensors[i]->size))
            return false;
    }
    writer->capacity = capacity;
    return true;
}

static void finish_block(struct shard_writer *writer)
{
    for (size_t i = 0; i < writer->schema.tensor_count; i++) {
        buffer_print(&writer->sums[i], shard_sum_text(XXH3_64bits_digest(writer->hashes[i])).text);
        XXH3_64bits_reset(writer->hashes[i]);
    }
}

static json_t *take_block_sums(struct shard_writer *writer)
{
    json_t *sums = json_object();
    for (size_t i = 0; i < writer->schema.tensor_count; i++) {
        struct buffer *text = &writer->sums[i];
        json_put(&sums, writer->schema.tensors[i]->name,
                 text->failed ? NULL : json_string(buffer_text(text)));
        text->size = 0;
    }
    return sums;
}

static bool finish_shard(struct shard_writer *writer)
{
    const struct shard_schema *schema = &writer->schema;
    const uint64_t size = shard_tensor_offset(schema, schema->tensor_count, writer->records);
    if (writer->records % SHARD_BLOCK_RECORDS != 0)
        finish_block(writer);
    if (!set_capacity(writer, writer->records) || ftruncate(writer->fd, (off_t)size) != 0)
        return false;

    struct buffer *header = &writer->scratch;
    shard_header(schema, writer->records, header);
    if (header->failed)
        return lacks_memory();
    if (!write_at(writer->fd, header->data, header->size, 0) || !close_written(&writer->fd))
        return false;
    json_t *entry = json_pack("{ss so so s{ss so}}", "file",
                              shard_name(json_array_size(writer->finished_shards)).text, "records",
                              json_from_count(writer->records), "bytes", json_from_count(size),
                              "xxh3", "header", shard_sum_of(header->data, header->size).text,
                              "tensors", take_block_sums(writer));
    json_push(&writer->finished_shards, entry);
    return writer->finished_shards || lacks_memory();
}

/* Appends `count` records from `first` on, of the `total` in `columns`, all to one block. */
static bool append(struct shard_writer *writer, const uint8_t *columns, size_t total, size_t first,
                   size_t count)
{
    const struct shard_schema *schema = &writer->schema;
    for (size_t i = 0; i < schema->tensor_count; i++) {
        const size_t size = schema->tensors[i]->size;
        const uint64_t start = shard_tensor_offset(schema, i, writer->capacity);
        if (!write_at(writer->fd, columns + first * size, count * size,
                      start + writer->records * size))
            return false;
        XXH3_64bits_update(writer->hashes[i], columns + first * size, count * size);
        columns += total * size;
    }
    writer->records += count;
    writer->total_records += count;
    if (writer->records % SHARD_BLOCK_RECORDS == 0)
        finish_block(writer);
    return true;
}

bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count)
{
    for (size_t done = 0; done < count;) {
        if (writer->fd < 0 && !start_shard(writer))
            return false;
        if (writer->records == writer->capacity &&
            !set_capacity(writer, min_u64(writer->records_per_shard, GROWTH * writer->capacity)))
            return false;
        const uint64_t room = min_u64(writer->capacity - writer->records,
                                      SHARD_BLOCK_RECORDS - writer->records % SHARD_BLOCK_RECORDS);
        const size_t step = min_u64(room, count - done);
        if (!append(writer, columns, count, done, step))
            return false;
        done += step;
        if (writer->records == writer->records_per_shard && !finish_shard(writer))
            return false;
    }
    return true;
}

static json_t *build_manifest(const struct shard_writer *writer, json_t *provenance)
{
    const struct shard_schema *schema = &writer->schema;
    json_t *tensors = json_object();
    for (size_t i = 0; i < schema->tensor_count; i++)
        json_put(&tensors, schema->tensors[i]->name,
                 shard_tensor_to_json(schema->tensors[i], writer->total_records));
    json_t *manifest =
        json_pack("{ss si ss so si so sO}", "generator", SHARD_GENERATOR, "version",
                  SHARD_FORMAT_VERSION, "family", schema->family->name, "records",
                  json_from_count(writer->total_records), "block_records", SHARD_BLOCK_RECORDS,
                  "tensors", tensors, "shards", writer->finished_shards);
    if (json_object_update(manifest, provenance) == 0)
        return manifest;
    json_decref(manifest);
    return NULL;
}

bool shard_writer_finish(struct shard_writer *writer, json_t *provenance)
{
    if (writer->fd >= 0 && !finish_shard(writer))
        return false;
    struct buffer *text = &writer->scratch;
    json_t *manifest = build_manifest(writer, provenance);
    text->size = 0;
    print_json_document(text, manifest);
    json_decref(manifest);
    if (text->failed)
        return lacks_memory();
    if (text->size > LARGEST_MANIFEST) {
        errno = EFBIG; /* It could not be read back. */
        return false;
    }
    writer->fd = create_part(writer, MANIFEST_NAME);
    return writer->fd >= 0 && write_all(writer->fd, text->data, text->size) &&
           close_written(&writer->fd);
}
