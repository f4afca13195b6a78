#include "formats/shards/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "base/files.h"
#include "formats/registry.h"
#include "kernels/numeric/dtype.h"

/* More than any disk holds, and small enough that no sum of sizes overflows. */
#define MAX_BYTES (INT64_C(1) << 50)
#define MAX_HEADER (16 * MIB)

enum {
    MAX_TENSORS = 16384,
};

bool file_names_generator(const char *path)
{
    static const char quoted_name[] = "\"" SHARD_GENERATOR "\"";
    const size_t head_size = 128;
    struct buffer head = {0};
    const bool found = read_file_head(path, head_size, &head) &&
                       memmem(head.data, head.size, "\"generator\"", strlen("\"generator\"")) &&
                       memmem(head.data, head.size, quoted_name, strlen(quoted_name));
    buffer_free(&head);
    return found;
}

static bool head_names_generator(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    const bool found = path && file_names_generator(path);
    free(path);
    return found;
}

bool is_shard_folder(const char *folder)
{
    return head_names_generator(folder, MANIFEST_NAME) ||
           head_names_generator(folder, shard_name(0).text) ||
           head_names_generator(folder, shard_name(1).text);
}

bool read_json_file(const char *path, size_t limit, json_t **document, struct error *problem)
{
    struct buffer text = {0};
    bool loaded = read_file_head(path, limit + 1, &text);
    int cause = loaded ? 0 : errno;
    if (!loaded) {
        error_set_errno(problem, "cannot be read");
    } else if (text.size > limit) {
        error_set(problem, "is larger than the limit of %zu MiB", limit / MIB);
    } else {
        struct span body = span_of(buffer_text(&text), text.size);
        skip_byte_order_mark(&body);
        json_error_t syntax;
        *document =
            json_loadb((const char *)body.at, span_size(body), JSON_REJECT_DUPLICATES, &syntax);
        if (!*document)
            error_set(problem, "is not valid JSON: line %d, column %d: %s", syntax.line,
                      syntax.column, syntax.text);
    }
    buffer_free(&text);
    errno = cause;
    return *document != NULL;
}

bool write_new_file(const char *path, const struct buffer *text)
{
    int fd = create_file(path);
    const bool is_written = fd >= 0 && write_all(fd, text->data, text->size);
    const int cause = errno;
    if (!close_written(&fd))
        return false;
    return is_written || fail_with(cause);
}

static bool load_document(const char *folder, json_t **document, struct error *problem)
{
    char *path = path_join(folder, MANIFEST_NAME);
    const bool loaded =
        path ? read_json_file(path, MAX_MANIFEST, document, problem) : fail_memory(problem);
    const int cause = errno;
    free(path);
    errno = cause;
    return loaded;
}

static bool read_fixed_schema(struct shard_schema *schema, const json_t *tensors,
                              struct error *problem)
{
    const struct family *family = schema->family;
    field_set fields = 0;
    for (size_t i = 0; i < family->shards->tensor_count; i++) {
        if (json_object_get(tensors, family->shards->tensors[i].name))
            fields |= family->shards->tensors[i].field;
    }
    const uint64_t block_records = schema->block_records;
    *schema = shard_schema(family, fields);
    return schema->block_records == block_records ||
           fail(problem, "has a block size that shardvet never wrote");
}

static bool read_tensor(struct tensor *tensor, const json_t *described)
{
    const json_t *shape = json_object_get(described, "shape");
    tensor->dtype = json_string_value(json_object_get(described, "dtype"));
    const enum dtype dtype = tensor->dtype ? dtype_named(tensor->dtype) : DTYPE_COUNT;
    if (dtype == DTYPE_COUNT || json_array_size(shape) - 1 >= MAX_RANK)
        return false;
    tensor->dtype = dtype_code(dtype);
    tensor->rank = json_array_size(shape) - 1;
    tensor->size = dtype_size(dtype);
    for (size_t i = 0; i < tensor->rank; i++) {
        tensor->shape[i] = (uint64_t)json_integer_value(json_array_get(shape, i + 1));
        if (tensor->shape[i] > GIB || (tensor->size *= tensor->shape[i]) > GIB)
            return false;
    }
    return true;
}

static bool read_own_schema(struct shard_schema *schema, json_t *tensors, const json_t *ragged,
                            struct error *problem)
{
    const char *name;
    json_t *described;
    if (json_object_size(tensors) > MAX_TENSORS)
        return fail(problem, "lists more than %d tensors", MAX_TENSORS);
    json_object_foreach (tensors, name, described) {
        struct tensor tensor = {.name = name};
        const char *offsets = json_string_value(json_object_get(ragged, name));
        if (!read_tensor(&tensor, described))
            return fail(problem,
                        "gives the tensor \"%s\" a dtype or a shape that shardvet never wrote",
                        name);
        tensor.offsets = offsets ? shard_schema_find(schema, offsets) : NO_TENSOR;
        struct tensor *ends =
            tensor.offsets == NO_TENSOR ? NULL : (struct tensor *)tensor_at(schema, tensor.offsets);
        if (offsets && (!ends || ends->rank || ends->kind == TENSOR_RAGGED ||
                        strcmp(ends->dtype, "I64") != 0 || tensor.rank))
            return fail(problem, "lacks the offsets of \"%s\"", name);
        if (ends) {
            ends->kind = TENSOR_OFFSETS;
            tensor.kind = TENSOR_RAGGED;
        }
        shard_schema_add(schema, &tensor);
    }
    return (schema->block_records >= 1 && schema->block_records <= MAX_BLOCK_RECORDS &&
            (schema->block_records == 1 || schema->block_records * schema->record_bytes <= GIB)) ||
           fail(problem, "has a block size that shardvet never wrote");
}

static bool read_schema(struct manifest *manifest, const char *family_name, json_t *tensors,
                        uint64_t records, struct error *problem)
{
    struct shard_schema *schema = &manifest->schema;
    schema->family = family_named(family_name);
    if (!schema->family)
        return fail(problem, "holds \"%s\" data, which this shardvet does not know", family_name);
    if (!(schema->family->shards->codec
              ? read_own_schema(schema, tensors, json_object_get(manifest->document, "ragged"),
                                problem)
              : read_fixed_schema(schema, tensors, problem)))
        return false;
    errno = schema->tensors.failed ? ENOMEM : 0;
    if (errno)
        return fail_memory(problem);

    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        json_t *expected = shard_tensor_to_json(tensor, tensor_rows(tensor, records, 0));
        bool same = tensor->kind == TENSOR_RAGGED ||
                    json_equal(expected, json_object_get(tensors, tensor->name));
        json_decref(expected);
        if (!same)
            return fail(problem, "lacks the tensor \"%s\", or gives it the wrong dtype or shape",
                        tensor->name);
    }
    if (json_object_size(tensors) != tensor_count(schema))
        return fail(problem, "lists a tensor that %s shards do not have", schema->family->name);
    return true;
}

static const char *read_sums(const json_t *value, uint64_t count)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == count * SHARD_SUM_DIGITS ? text : NULL;
}

uint64_t shard_tensor_rows(const struct shard_entry *shard, const struct tensor *tensor)
{
    return tensor_rows(
        tensor, shard->records,
        (uint64_t)json_integer_value(json_object_get(shard->elements, tensor->name)));
}

/* Also sets the header's size, which is the file's size less that of the tensors. */
static bool sizes_fit(const struct shard_schema *schema, struct shard_entry *entry)
{
    entry->header_size = entry->bytes;
    if (entry->records < 1 || entry->records > MAX_BYTES || entry->bytes > MAX_BYTES)
        return false;
    for (size_t i = 0; i < tensor_count(schema); i++) {
        uint64_t size;
        if (__builtin_mul_overflow(shard_tensor_rows(entry, tensor_at(schema, i)),
                                   tensor_at(schema, i)->size, &size) ||
            size > entry->header_size)
            return false;
        entry->header_size -= size;
    }
    return entry->header_size > 0 && entry->header_size <= MAX_HEADER &&
           entry->header_size % SHARD_PAGE == 0;
}

static bool read_entry(const struct shard_schema *schema, json_t *value, size_t index,
                       struct shard_entry *entry, struct error *problem)
{
    const char *file;
    json_int_t records;
    json_int_t bytes;
    json_t *header_sum;
    json_t *tensor_sums;
    json_error_t unpacking;
    if (json_unpack_ex(value, &unpacking, 0, "{ss sI sI s{so so}}", "file", &file, "records",
                       &records, "bytes", &bytes, "xxh3", "header", &header_sum, "tensors",
                       &tensor_sums) != 0)
        return fail(problem, "has a bad entry for shard %zu: %s", index, unpacking.text);

    /* Names are fixed, so that no manifest can point outside its folder. */
    *entry = (struct shard_entry){.name = shard_name(index),
                                  .records = (uint64_t)records,
                                  .bytes = (uint64_t)bytes,
                                  .header_sum = read_sums(header_sum, 1),
                                  .block_sums = tensor_sums,
                                  .elements = json_object_get(value, "elements")};
    if (strcmp(file, entry->name.text) != 0)
        return fail(problem, "lists \"%s\" where %s belongs", file, entry->name.text);
    if (!sizes_fit(schema, entry))
        return fail(problem, "gives %s a record count and a size that do not fit", file);

    const uint64_t blocks = (entry->records + schema->block_records - 1) / schema->block_records;
    bool complete = entry->header_sum != NULL;
    for (size_t i = 0; i < tensor_count(schema); i++)
        complete &=
            read_sums(json_object_get(tensor_sums, tensor_at(schema, i)->name), blocks) != NULL;
    return complete || fail(problem, "lacks some checksums of %s", file);
}

static bool read_entries(struct manifest *manifest, const json_t *shards, uint64_t records,
                         struct error *problem)
{
    const size_t count = json_array_size(shards);
    if (count == 0)
        return fail(problem, "lists no shards");
    manifest->shards = calloc(count, sizeof *manifest->shards);
    if (!manifest->shards)
        return fail_memory(problem);
    manifest->shard_count = count;

    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_entry(&manifest->schema, json_array_get(shards, i), i, &manifest->shards[i],
                        problem))
            return false;
        total += manifest->shards[i].records;
    }
    return total == records ||
           fail(problem, "counts %" PRIu64 " records, but its shards hold %" PRIu64, records,
                total);
}

bool manifest_read(const char *folder, struct manifest *manifest, struct error *problem)
{
    *manifest = (struct manifest){0};
    if (!load_document(folder, &manifest->document, problem))
        return false;

    json_int_t version = json_integer_value(json_object_get(manifest->document, "version"));
    if (version > SHARD_FORMAT_VERSION)
        return fail(problem, "has version %lld, which needs a newer shardvet", version);
    const char *family;
    json_int_t records;
    json_int_t block_records;
    json_t *tensors;
    json_t *shards;
    json_error_t unpacking;
    if (json_unpack_ex(manifest->document, &unpacking, 0, "{sI ss sI sI so so}", "version",
                       &version, "family", &family, "records", &records, "block_records",
                       &block_records, "tensors", &tensors, "shards", &shards) != 0)
        return fail(problem, "is incomplete: %s", unpacking.text);
    if (version != SHARD_FORMAT_VERSION)
        return fail(problem, "has a version that shardvet never wrote");
    manifest->schema.block_records = (uint64_t)block_records;
    return read_schema(manifest, family, tensors, (uint64_t)records, problem) &&
           read_entries(manifest, shards, (uint64_t)records, problem);
}

void manifest_free(struct manifest *manifest)
{
    json_decref(manifest->document);
    free(manifest->shards);
    shard_schema_free(&manifest->schema);
    *manifest = (struct manifest){0};
}

bool manifest_write(const char *folder, json_t *document, json_t *provenance)
{
    struct buffer text = {.failed = json_object_update(document, provenance) != 0};
    print_json_document(&text, document);
    char *path = path_join(folder, MANIFEST_NAME);
    /* A larger manifest could not be read back. */
    const bool is_written = ((path && !text.failed) || fail_with(ENOMEM)) &&
                            (text.size <= MAX_MANIFEST || fail_with(EFBIG)) &&
                            write_new_file(path, &text);
    const int cause = errno;
    free(path);
    buffer_free(&text);
    json_decref(document);
    return is_written || fail_with(cause);
}
