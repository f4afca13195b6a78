#include "formats/shards/shard_link.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

#define COPY_SIZE MIB

/* One shard that is being linked or copied. */
struct transfer {
    struct shard_link *dest;
    const struct shard_schema *schema;
    const struct shard_entry *shard;
    char *from, *to;
    int source, copy; /* Each is -1 until it is needed. */
    json_t *entry;
};

/* Returns the manifest without the members that count its records or tell of their origin. */
static json_t *description_of(const struct manifest *manifest)
{
    static const char *const own[] = {"records", "shards", "sources", "options",
                                      "dropped", "stats",  "part"};
    json_t *description = json_copy(manifest->document);
    json_t *tensors = json_array();
    for (size_t i = 0; i < COUNT_OF(own); i++)
        json_object_del(description, own[i]);
    for (size_t i = 0; i < tensor_count(&manifest->schema); i++) {
        const struct tensor *tensor = tensor_at(&manifest->schema, i);
        json_push(&tensors, json_pack("[s o]", tensor->name, shard_tensor_to_json(tensor, 0)));
    }
    json_put(&description, "tensors", tensors);
    return description;
}

bool shard_link_admits(struct shard_link *dest, const struct manifest *manifest)
{
    if (!dest->first) {
        dest->first = manifest;
        dest->shards = json_array();
    }
    json_t *first = description_of(dest->first);
    json_t *own = description_of(manifest);
    const bool is_alike = json_equal(first, own);
    json_decref(first);
    json_decref(own);
    return is_alike;
}

static bool read_range(const struct transfer *transfer, uint8_t *bytes, size_t size,
                       uint64_t offset)
{
    return read_at(transfer->source, bytes, size, offset) == size || fail_with(errno ? errno : EIO);
}

static bool make_copy(struct transfer *transfer)
{
    const uint64_t size = transfer->shard->bytes;
    uint8_t *bytes = malloc(COPY_SIZE);
    transfer->copy = bytes ? create_file(transfer->to) : -1;
    bool going = transfer->copy >= 0;
    for (uint64_t done = 0; going && done < size; done += COPY_SIZE) {
        const size_t count = min_u64(COPY_SIZE, size - done);
        going = read_range(transfer, bytes, count, done) && write_all(transfer->copy, bytes, count);
    }
    const int cause = errno;
    free(bytes);
    return going || fail_with(cause);
}

static bool renumber(struct transfer *transfer, const struct tensor *tensor, uint64_t offset,
                     int64_t first_serial, int64_t *next_serial)
{
    const struct shard_schema alone = {.tensors = {(uint8_t *)tensor, .size = sizeof *tensor}};
    const uint64_t block = transfer->schema->block_records;
    uint8_t *column = buffer_reuse(&transfer->dest->column, block * tensor->size);
    struct buffer sums = {0};
    bool going = column || fail_with(ENOMEM);
    for (uint64_t done = 0; going && done < transfer->shard->records; done += block) {
        const struct shard_section section = {
            .schema = &alone, .count = min_u64(block, transfer->shard->records - done)};
        const size_t size = section.count * tensor->size;
        going = read_range(transfer, column, size, offset);
        const int64_t next = going ? shard_section_renumber(&section, column, first_serial) : 0;
        *next_serial = next > *next_serial ? next : *next_serial;
        if (going && first_serial > 0 && next > first_serial)
            going = (transfer->copy >= 0 || make_copy(transfer)) &&
                    write_at(transfer->copy, column, size, offset);
        buffer_print(&sums, shard_sum_of(column, size).text);
        offset += size;
    }
    const int cause = errno;
    json_t *by_tensor = json_object_get(json_object_get(transfer->entry, "xxh3"), "tensors");
    const bool is_noted =
        json_object_set_new(by_tensor, tensor->name, json_string(buffer_text(&sums))) == 0 &&
        !sums.failed;
    buffer_free(&sums);
    return (going && is_noted) || fail_with(going ? ENOMEM : cause);
}

static bool link_or_copy(struct transfer *transfer, int64_t first_serial, int64_t *next_serial)
{
    uint64_t offset = transfer->shard->header_size;
    transfer->source = open_regular(transfer->from, &(uint64_t){0});
    if (transfer->source < 0)
        return false;
    for (size_t i = 0; i < tensor_count(transfer->schema); i++) {
        const struct tensor *tensor = tensor_at(transfer->schema, i);
        if (tensor->is_serial && !renumber(transfer, tensor, offset, first_serial, next_serial))
            return false;
        offset += shard_tensor_rows(transfer->shard, tensor) * tensor->size;
    }
    return (transfer->copy >= 0 ||
            linkat(AT_FDCWD, transfer->from, AT_FDCWD, transfer->to, AT_SYMLINK_FOLLOW) == 0 ||
            make_copy(transfer)) &&
           close_written(&transfer->copy);
}

bool shard_link_add(struct shard_link *dest, const char *folder, const struct manifest *manifest,
                    size_t index, int64_t first_serial, int64_t *next_serial)
{
    const struct shard_name name = shard_name(json_array_size(dest->shards));
    struct transfer transfer = {.dest = dest,
                                .schema = &manifest->schema,
                                .shard = &manifest->shards[index],
                                .from = path_join(folder, manifest->shards[index].name.text),
                                .to = path_join(dest->folder, name.text),
                                .source = -1,
                                .copy = -1,
                                .entry = json_deep_copy(json_array_get(
                                    json_object_get(manifest->document, "shards"), index))};
    json_put(&transfer.entry, "file", json_string(name.text));
    const bool is_linked =
        ((transfer.from && transfer.to && transfer.entry) || fail_with(ENOMEM)) &&
        link_or_copy(&transfer, first_serial, next_serial);
    const int cause = is_linked ? ENOMEM : errno;
    if (transfer.source >= 0)
        close(transfer.source);
    if (transfer.copy >= 0)
        close(transfer.copy);
    free(transfer.from);
    free(transfer.to);
    json_push(&dest->shards, transfer.entry);
    return (is_linked && dest->shards) || fail_with(cause);
}

/* Adds up the shards' records, or the elements of the tensor `ragged` if that is not NULL. */
static uint64_t total_of(const json_t *shards, const char *ragged)
{
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        total += ragged ? count_at(json_object_get(shard, "elements"), ragged)
                        : count_at(shard, "records");
    }
    return total;
}

bool shard_link_finish(struct shard_link *dest, json_t *provenance)
{
    const struct shard_schema *schema = &dest->first->schema;
    const uint64_t records = total_of(dest->shards, NULL);
    json_t *manifest = json_copy(dest->first->document);
    json_t *tensors = json_object();
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        const uint64_t rows = tensor_rows(tensor, records, total_of(dest->shards, tensor->name));
        json_put(&tensors, tensor->name, shard_tensor_to_json(tensor, rows));
    }
    json_put(&manifest, "records", json_from_count(records));
    json_put(&manifest, "tensors", tensors);
    json_put(&manifest, "shards", json_incref(dest->shards));
    json_object_del(manifest, "part");
    return manifest_write(dest->folder, manifest, provenance);
}

void shard_link_free(struct shard_link *dest)
{
    json_decref(dest->shards);
    buffer_free(&dest->column);
}
