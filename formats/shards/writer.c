/* A shard's tensors lie one after another, but its record count is not known until it is full. So
 * each tensor gets a region of an estimated size, and the regions move if that proves wrong. */
#include "formats/shards/writer_state.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "formats/shards/manifest.h"

#define MOVE_SIZE MIB

enum {
    GROWTH = 4,
};

uint64_t smallest_shard(const struct shard_schema *schema)
{
    uint64_t size = shard_header_size(schema);
    for (size_t i = 0; i < tensor_count(schema); i++)
        size += tensor_rows(tensor_at(schema, i), 1, 0) * tensor_at(schema, i)->size;
    return size;
}

struct shard_writer *shard_writer_open(const char *folder, const struct shard_schema *schema,
                                       struct shard_limits limits)
{
    struct shard_writer *writer =
        calloc(1, sizeof *writer + tensor_count(schema) * sizeof(struct region));
    if (!writer)
        return NULL;
    const uint64_t spare = limits.bytes - min_u64(limits.bytes, smallest_shard(schema));
    limits.records = min_u64(limits.records, 1 + spare / max_u64(schema->record_bytes, 1));
    *writer = (struct shard_writer){.folder = folder,
                                    .schema = schema,
                                    .limits = limits,
                                    .finished_shards = json_array(),
                                    .rows = calloc(tensor_count(schema) + 1, sizeof(uint64_t)),
                                    .fd = -1,
                                    .region_count = tensor_count(schema)};
    bool ready = writer->finished_shards && writer->rows;
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->has_ragged |= tensor_at(schema, i)->kind == TENSOR_RAGGED;
        writer->regions[i].hash = XXH3_createState();
        ready &= writer->regions[i].hash && XXH3_64bits_reset(writer->regions[i].hash) == XXH_OK;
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
    for (size_t i = 0; i < writer->region_count; i++) {
        XXH3_freeState(writer->regions[i].hash);
        buffer_free(&writer->regions[i].sums);
    }
    json_decref(writer->finished_shards);
    buffer_free(&writer->scratch);
    free(writer->rows);
    free(writer);
}

/* The ranges may overlap. */
static bool move_range(struct shard_writer *writer, uint64_t from, uint64_t to, uint64_t size)
{
    uint8_t *bytes = buffer_reuse(&writer->scratch, MOVE_SIZE);
    if (!bytes)
        return fail_with(ENOMEM);
    for (uint64_t done = 0; from != to && done < size;) {
        const size_t count = min_u64(MOVE_SIZE, size - done);
        const uint64_t at = to < from ? done : size - done - count;
        if (read_at(writer->fd, bytes, count, from + at) != count)
            return fail_with(errno ? errno : EIO);
        if (!write_at(writer->fd, bytes, count, to + at))
            return false;
        done += count;
    }
    return true;
}

/* Moves the regions to fit their new sizes, which have either all grown or all shrunk. */
static bool rearrange(struct shard_writer *writer, bool growing)
{
    uint64_t start = shard_header_size(writer->schema);
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].next_start = start;
        start += writer->regions[i].room;
    }
    for (size_t step = 0; step < writer->region_count; step++) {
        struct region *region = &writer->regions[growing ? writer->region_count - 1 - step : step];
        if (!move_range(writer, region->start, region->next_start, region->used))
            return false;
        region->start = region->next_start;
    }
    return true;
}

static bool start_shard(struct shard_writer *writer)
{
    const uint64_t written = writer->total_records;
    const uint64_t expected = writer->limits.expected_records;
    const uint64_t estimate = expected > written ? expected - written : written;
    const uint64_t capacity =
        min_u64(writer->limits.records, estimate > 0 ? estimate : writer->schema->block_records);
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        struct region *region = &writer->regions[i];
        /* A ragged tensor is expected to be as long as in the shard before. */
        region->room =
            tensor_rows(tensor, capacity, region->used / max_u64(tensor->size, 1)) * tensor->size;
        region->used = 0;
    }
    writer->records = writer->sum_of_blocks = 0;
    char *path =
        path_join(writer->folder, shard_name(json_array_size(writer->finished_shards)).text);
    writer->fd = path ? create_file(path) : -1;
    const int cause = errno;
    free(path);
    return writer->fd >= 0 ? rearrange(writer, true) : fail_with(cause);
}

uint64_t shard_running_sum(const struct shard_writer *writer)
{
    uint64_t sum = writer->sum_of_blocks;
    for (size_t i = 0; i < writer->region_count; i++)
        sum = scramble(sum ^ XXH3_64bits_digest(writer->regions[i].hash));
    return sum;
}

void shard_finish_block(struct shard_writer *writer)
{
    writer->sum_of_blocks = shard_running_sum(writer);
    for (struct region *region = writer->regions; region < writer->regions + writer->region_count;
         region++) {
        buffer_print(&region->sums, shard_sum_text(XXH3_64bits_digest(region->hash)).text);
        XXH3_64bits_reset(region->hash);
    }
}

static json_t *take_entry(struct shard_writer *writer, uint64_t size, const struct buffer *header)
{
    json_t *sums = json_object();
    json_t *elements = json_object();
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        struct buffer *text = &writer->regions[i].sums;
        json_put(&sums, tensor->name, text->failed ? NULL : json_string(buffer_text(text)));
        text->size = 0;
        writer->regions[i].total_rows += writer->rows[i];
        if (tensor->kind == TENSOR_RAGGED)
            json_put(&elements, tensor->name, json_from_count(writer->rows[i]));
    }
    json_t *entry = json_pack(
        "{ss so so s{ss so}}", "file", shard_name(json_array_size(writer->finished_shards)).text,
        "records", json_from_count(writer->records), "bytes", json_from_count(size), "xxh3",
        "header", shard_sum_of(header->data, header->size).text, "tensors", sums);
    if (writer->has_ragged)
        json_put(&entry, "elements", json_incref(elements));
    json_decref(elements);
    return entry;
}

uint64_t shard_measure(struct shard_writer *writer)
{
    uint64_t size = shard_header_size(writer->schema);
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        const uint64_t used = writer->regions[i].used;
        writer->rows[i] = tensor_rows(tensor, writer->records, used / max_u64(tensor->size, 1));
        size += used;
    }
    return size;
}

bool shard_finish(struct shard_writer *writer, bool is_intact)
{
    const uint64_t sum = shard_running_sum(writer);
    const uint64_t size = shard_measure(writer);
    for (size_t i = 0; i < writer->region_count; i++)
        writer->regions[i].room = writer->regions[i].used;
    if (writer->records % writer->schema->block_records != 0)
        shard_finish_block(writer);
    if (!rearrange(writer, false))
        return false;

    struct buffer *header = &writer->scratch;
    shard_header(writer->schema, writer->rows, header);
    if (header->failed)
        return fail_with(ENOMEM);
    if ((!is_intact && (ftruncate(writer->fd, (off_t)size) != 0 ||
                        !write_at(writer->fd, header->data, header->size, 0))) ||
        !close_written(&writer->fd) || !shard_report_state(writer, sum, true))
        return false;
    json_push(&writer->finished_shards, take_entry(writer, size, header));
    return writer->finished_shards || fail_with(ENOMEM);
}

/* Returns how many bytes `count` records from `first` on have in a tensor's column. */
static size_t column_size(const struct shard_writer *writer, size_t index, size_t first,
                          size_t count)
{
    const struct tensor *tensor = tensor_at(writer->schema, index);
    if (tensor->kind != TENSOR_RAGGED)
        return count * tensor->size;
    size_t elements = 0;
    for (size_t i = first; i < first + count; i++)
        elements += load_le64(writer->regions[tensor->offsets].from + i * sizeof(uint64_t));
    return elements * tensor->size;
}

/* Returns how many of the next records, up to `most`, fit within the limit on a shard's bytes. */
static size_t fitting_records(const struct shard_writer *writer, size_t most)
{
    uint64_t size = shard_header_size(writer->schema);
    for (size_t i = 0; i < writer->region_count; i++)
        size += max_u64(writer->regions[i].used,
                        tensor_rows(tensor_at(writer->schema, i), 0, 0) * sizeof(uint64_t));
    for (size_t count = 0; writer->has_ragged && count < most; count++) {
        for (size_t i = 0; i < writer->region_count; i++)
            size += column_size(writer, i, count, 1);
        if (size > writer->limits.bytes)
            return max_u64(count, writer->records == 0);
    }
    return most;
}

static bool make_room(struct shard_writer *writer, size_t count)
{
    bool is_short = false;
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        struct region *region = &writer->regions[i];
        region->step_size = column_size(writer, i, 0, count);
        const uint64_t needed =
            tensor_rows(tensor, writer->records + count, 0) * tensor->size +
            (tensor->kind == TENSOR_RAGGED ? region->used + region->step_size : 0);
        if (needed <= region->room)
            continue;
        const uint64_t capacity =
            min_u64(writer->limits.records, GROWTH * (writer->records + count));
        region->room = tensor->kind == TENSOR_RAGGED
                           ? GROWTH * needed
                           : tensor_rows(tensor, capacity, 0) * tensor->size;
        is_short = true;
    }
    return !is_short || rearrange(writer, true);
}

/* Turns lengths into end offsets. A block's checksum also covers the offset at which it starts. */
static const uint8_t *make_offsets(struct shard_writer *writer, size_t index, size_t count)
{
    struct region *region = &writer->regions[index];
    uint64_t end = 0;
    for (size_t i = index; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        if (tensor->kind == TENSOR_RAGGED && tensor->offsets == index)
            end = writer->regions[i].used / tensor->size;
    }
    writer->scratch.size = 0;
    if (writer->records == 0)
        buffer_append(&writer->scratch, &end, sizeof end);
    else if (writer->records % writer->schema->block_records == 0)
        XXH3_64bits_update(region->hash, &end, sizeof end);
    for (size_t i = 0; i < count; i++) {
        end += load_le64(region->from + i * sizeof end);
        buffer_append(&writer->scratch, &end, sizeof end);
    }
    return writer->scratch.failed ? NULL : writer->scratch.data;
}

/* Appends the section's next records, all to one block. */
static bool append(struct shard_writer *writer, size_t count)
{
    if (!make_room(writer, count))
        return false;
    for (size_t i = 0; i < writer->region_count; i++) {
        struct region *region = &writer->regions[i];
        const bool is_offsets = tensor_at(writer->schema, i)->kind == TENSOR_OFFSETS;
        const uint8_t *bytes = is_offsets ? make_offsets(writer, i, count) : region->from;
        const size_t size = is_offsets ? writer->scratch.size : region->step_size;
        if (!bytes)
            return fail_with(ENOMEM);
        if (!write_at(writer->fd, bytes, size, region->start + region->used))
            return false;
        XXH3_64bits_update(region->hash, bytes, size);
        region->used += size;
        region->from += region->step_size;
    }
    writer->records += count;
    writer->total_records += count;
    if (writer->records % writer->schema->block_records == 0)
        shard_finish_block(writer);
    return true;
}

/* Skips the section's records that reopened shards already hold, and returns their number. */
static size_t skip_reopened(struct shard_writer *writer, size_t count)
{
    const size_t held = min_u64(count, writer->total_records - writer->added_records);
    for (size_t i = writer->region_count; held > 0 && i-- > 0;)
        writer->regions[i].from += column_size(writer, i, 0, held);
    writer->added_records += count;
    return held;
}

bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count)
{
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].from = columns;
        columns += column_size(writer, i, 0, count);
    }
    const uint64_t block = writer->schema->block_records;
    for (size_t done = skip_reopened(writer, count); done < count;) {
        if (writer->fd < 0 && !start_shard(writer))
            return false;
        const uint64_t room =
            min_u64(writer->limits.records - writer->records, block - writer->records % block);
        const size_t step = fitting_records(writer, min_u64(room, count - done));
        if (step > 0 && !append(writer, step))
            return false;
        done += step;
        if ((step == 0 || writer->records == writer->limits.records) &&
            !shard_finish(writer, false))
            return false;
    }
    return writer->fd < 0 || shard_report_state(writer, shard_running_sum(writer), false);
}

bool shard_writer_finish(struct shard_writer *writer, json_t *provenance)
{
    if (writer->fd >= 0 && !shard_finish(writer, false))
        return false;
    const struct shard_schema *schema = writer->schema;
    json_t *tensors = json_object();
    json_t *ragged = json_object();
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        json_put(&tensors, tensor->name,
                 shard_tensor_to_json(tensor, tensor_rows(tensor, writer->total_records,
                                                          writer->regions[i].total_rows)));
        if (tensor->kind == TENSOR_RAGGED)
            json_put(&ragged, tensor->name, json_string(tensor_at(schema, tensor->offsets)->name));
    }
    json_t *manifest = json_pack("{ss si ss so so so sO}", "generator", SHARD_GENERATOR, "version",
                                 SHARD_FORMAT_VERSION, "family", schema->family->name, "records",
                                 json_from_count(writer->total_records), "block_records",
                                 json_from_count(schema->block_records), "tensors", tensors,
                                 "shards", writer->finished_shards);
    if (writer->has_ragged)
        json_put(&manifest, "ragged", json_incref(ragged));
    json_decref(ragged);
    if (!schema->description || json_object_update(manifest, schema->description) == 0)
        return manifest_write(writer->folder, manifest, provenance);
    json_decref(manifest);
    return fail_with(ENOMEM);
}
