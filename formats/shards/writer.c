/* A shard's tensors lie one after another, but its record count is not known until it is full. So
 * each tensor gets a region of an estimated size, and the regions move if that proves wrong. This
 * file only chooses the places, and the tasks in transfer.c touch the bytes. */
#include "formats/shards/writer_state.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/shards/manifest.h"

#define MAX_FIRST_ROOM GIB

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

struct shard_writer *shard_writer_open(const char *folder, const char *title,
                                       const struct shard_schema *schema,
                                       struct shard_limits limits, struct task_pool *pool)
{
    struct shard_writer *writer =
        calloc(1, sizeof *writer + tensor_count(schema) * sizeof(struct region));
    if (!writer)
        return NULL;
    const uint64_t spare = limits.bytes - min_u64(limits.bytes, smallest_shard(schema));
    limits.records = min_u64(limits.records, 1 + spare / max_u64(schema->record_bytes, 1));
    *writer = (struct shard_writer){.folder = folder,
                                    .title = title,
                                    .schema = schema,
                                    .limits = limits,
                                    .finished_shards = json_array(),
                                    .rows = calloc(tensor_count(schema) + 1, sizeof(uint64_t)),
                                    .fd = -1,
                                    .region_count = tensor_count(schema)};
    for (size_t i = 0; i < writer->region_count; i++)
        writer->has_ragged |= tensor_at(schema, i)->kind == TENSOR_RAGGED;
    if (shard_transfer_open(writer, pool) && writer->finished_shards && writer->rows)
        return writer;
    shard_writer_close(writer);
    return NULL;
}

void shard_writer_close(struct shard_writer *writer)
{
    if (!writer)
        return;
    shard_transfer_close(writer);
    if (writer->fd >= 0)
        close(writer->fd);
    for (size_t i = 0; i < writer->region_count; i++)
        buffer_free(&writer->regions[i].sums);
    json_decref(writer->finished_shards);
    buffer_free(&writer->scratch);
    free(writer->rows);
    free(writer);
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

bool shard_finish(struct shard_writer *writer, bool is_intact, struct error *err)
{
    if (!task_queue_drain(&writer->steps, err))
        return false;
    const uint64_t sum = shard_running_sum(writer);
    const uint64_t size = shard_measure(writer);
    for (size_t i = 0; i < writer->region_count; i++)
        writer->regions[i].room = writer->regions[i].used;
    if (writer->records % writer->schema->block_records != 0)
        shard_finish_block(writer);
    if (!shard_rearrange(writer, false, err))
        return false;

    struct buffer *header = &writer->scratch;
    shard_header(writer->schema, writer->rows, header);
    if (header->failed)
        return fail_memory(err);
    if (!is_intact && !write_at(writer->fd, header->data, header->size, 0))
        return shard_fail_to_write(writer, err);
    if (!shard_close_file(writer, is_intact ? 0 : size, err) ||
        !shard_report_state(writer, sum, true, err))
        return false;
    json_push(&writer->finished_shards, take_entry(writer, size, header));
    return writer->finished_shards || fail_memory(err);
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
    uint64_t size = shard_header_size(writer->schema), added = 0;
    for (size_t i = 0; writer->has_ragged && i < writer->region_count; i++) {
        size += max_u64(writer->regions[i].used,
                        tensor_rows(tensor_at(writer->schema, i), 0, 0) * sizeof(uint64_t));
        added += column_size(writer, i, 0, most);
    }
    const bool all_fit = !writer->has_ragged || size + added <= writer->limits.bytes;
    for (size_t count = 0; !all_fit && count < most; count++) {
        for (size_t i = 0; i < writer->region_count; i++)
            size += column_size(writer, i, count, 1);
        if (size > writer->limits.bytes)
            return max_u64(count, writer->records == 0);
    }
    return most;
}

/* Sizes the regions from the `count` records that are next in the section. */
static bool start_shard(struct shard_writer *writer, size_t count, struct error *err)
{
    const uint64_t written = writer->total_records;
    const uint64_t expected = writer->limits.expected_records;
    const uint64_t estimate = expected > written ? expected - written : written;
    const uint64_t capacity =
        min_u64(writer->limits.records, estimate > 0 ? estimate : writer->schema->block_records);
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        struct region *region = &writer->regions[i];
        /* What follows a ragged tensor moves in any case, so its region is made large enough that
         * this happens only once. The unused part is a hole in the file. */
        const uint64_t ample = GROWTH * capacity * (column_size(writer, i, 0, count) / count + 1);
        region->room = tensor->kind == TENSOR_RAGGED
                           ? min_u64(ample, min_u64(writer->limits.bytes, MAX_FIRST_ROOM))
                           : tensor_rows(tensor, capacity, 0) * tensor->size;
        region->used = region->written = 0;
    }
    writer->records = writer->written_records = writer->sum_of_blocks = 0;
    char *path =
        path_join(writer->folder, shard_name(json_array_size(writer->finished_shards)).text);
    writer->fd = path ? create_file(path) : -1;
    const bool is_open = writer->fd >= 0 || shard_fail_to_write(writer, err);
    free(path);
    return is_open && shard_rearrange(writer, true, err);
}

static uint64_t needed_room(const struct shard_writer *writer, size_t index, size_t count)
{
    const struct tensor *tensor = tensor_at(writer->schema, index);
    return tensor->kind == TENSOR_RAGGED
               ? writer->regions[index].used + writer->regions[index].step_size
               : tensor_rows(tensor, writer->records + count, 0) * tensor->size;
}

static bool make_room(struct shard_writer *writer, size_t count, struct error *err)
{
    bool is_short = false;
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].step_size = column_size(writer, i, 0, count);
        is_short |= needed_room(writer, i, count) > writer->regions[i].room;
    }
    if (!is_short)
        return true;
    if (!task_queue_drain(&writer->steps, err))
        return false;
    const uint64_t capacity = min_u64(writer->limits.records, GROWTH * (writer->records + count));
    for (size_t i = 0; i < writer->region_count; i++) {
        const struct tensor *tensor = tensor_at(writer->schema, i);
        const uint64_t needed = needed_room(writer, i, count);
        if (needed > writer->regions[i].room)
            writer->regions[i].room = tensor->kind == TENSOR_RAGGED
                                          ? GROWTH * needed
                                          : tensor_rows(tensor, capacity, 0) * tensor->size;
    }
    return shard_rearrange(writer, true, err) &&
           (writer->records == 0 ||
            shard_report_state(writer, shard_running_sum(writer), false, err));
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

bool shard_writer_add(struct shard_writer *writer, const uint8_t *columns, size_t count,
                      struct error *err)
{
    for (size_t i = 0; i < writer->region_count; i++) {
        writer->regions[i].from = columns;
        columns += column_size(writer, i, 0, count);
    }
    const uint64_t block = writer->schema->block_records;
    for (size_t done = skip_reopened(writer, count); done < count;) {
        if (writer->fd < 0 && !start_shard(writer, count - done, err))
            return false;
        const uint64_t room =
            min_u64(writer->limits.records - writer->records, block - writer->records % block);
        const size_t step = fitting_records(writer, min_u64(room, count - done));
        if (step > 0 && !(make_room(writer, step, err) && shard_append(writer, step, err)))
            return false;
        done += step;
        if ((step == 0 || writer->records == writer->limits.records) &&
            !shard_finish(writer, false, err))
            return false;
    }
    return true;
}

void shard_writer_expect(struct shard_writer *writer, uint64_t records)
{
    writer->limits.expected_records = records;
}

bool shard_writer_finish(struct shard_writer *writer, json_t *provenance, struct error *err)
{
    if ((writer->fd >= 0 && !shard_finish(writer, false, err)) ||
        !task_queue_drain(&writer->closes, err))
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
        return manifest_write(writer->folder, manifest, provenance) ||
               shard_fail_to_write(writer, err);
    json_decref(manifest);
    return fail_memory(err);
}
