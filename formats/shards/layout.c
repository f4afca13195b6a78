#include "formats/shards/layout.h"
#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A block's rows must fit a batch. */
static uint64_t block_records_of(const struct format *format)
{
    uint64_t records = MAX_BLOCK_RECORDS;
    while (records * format->record_size > BATCH_CAPACITY)
        records /= 2;
    return records;
}

struct shard_schema shard_schema(const struct family *family, field_set fields)
{
    struct shard_schema schema = {.family = family,
                                  .fields = family->shards->format->fields,
                                  .block_records = block_records_of(family->shards->format)};
    for (size_t i = 0, offsets = 0; i < family->shards->tensor_count; i++) {
        struct tensor tensor = family->shards->tensors[i];
        offsets = tensor.kind == TENSOR_OFFSETS ? tensor_count(&schema) : offsets;
        tensor.offsets = offsets;
        if (tensor.field && !(tensor.field & fields))
            schema.fields &= ~tensor.field;
        else
            shard_schema_add(&schema, &tensor);
    }
    return schema;
}

void shard_schema_add(struct shard_schema *schema, const struct tensor *tensor)
{
    buffer_append(&schema->tensors, tensor, sizeof *tensor);
    schema->record_bytes += tensor->kind == TENSOR_RAGGED ? 0 : tensor->size;
}

size_t shard_schema_find(const struct shard_schema *schema, const char *name)
{
    for (size_t i = 0; i < tensor_count(schema); i++) {
        if (strcmp(tensor_at(schema, i)->name, name) == 0)
            return i;
    }
    return NO_TENSOR;
}

void shard_schema_free(struct shard_schema *schema)
{
    buffer_free(&schema->tensors);
    json_decref(schema->description);
    *schema = (struct shard_schema){0};
}

struct shard_name shard_name(size_t index)
{
    struct shard_name name;
    snprintf(name.text, sizeof name.text, "shard-%05zu" SHARD_EXTENSION, index);
    return name;
}

json_t *shard_tensor_to_json(const struct tensor *tensor, uint64_t rows)
{
    uint64_t shape[1 + MAX_RANK] = {rows};
    memcpy(shape + 1, tensor->shape, sizeof tensor->shape);
    return json_pack("{ss so}", "dtype", tensor->dtype, "shape",
                     json_from_counts(shape, 1 + tensor->rank));
}

size_t shard_header_size(const struct shard_schema *schema)
{
    const size_t max_escape = 6;
    const size_t max_number = 21;
    const size_t frame = 128;
    size_t size = frame;
    for (size_t i = 0; i < tensor_count(schema); i++)
        size += frame + max_escape * strlen(tensor_at(schema, i)->name) +
                max_number * tensor_at(schema, i)->rank;
    return (size / SHARD_PAGE + 1) * SHARD_PAGE;
}

void shard_header(const struct shard_schema *schema, const uint64_t *rows, struct buffer *out)
{
    json_t *metadata = json_pack("{ss}", "generator", SHARD_GENERATOR);
    /* With the family's name, such a shard can be understood without its manifest. */
    if (schema->family->shards->codec)
        json_put(&metadata, "family", json_string(schema->family->name));
    json_t *header = json_pack("{so}", "__metadata__", metadata);
    uint64_t ends[] = {0, 0};
    for (size_t i = 0; i < tensor_count(schema); i++) {
        ends[0] = ends[1];
        ends[1] += rows[i] * tensor_at(schema, i)->size;
        json_t *entry = shard_tensor_to_json(tensor_at(schema, i), rows[i]);
        json_put(&entry, "data_offsets", json_from_counts(ends, COUNT_OF(ends)));
        json_put(&header, tensor_at(schema, i)->name, entry);
    }
    const size_t text_size = shard_header_size(schema) - sizeof(uint64_t);
    uint8_t *bytes = buffer_reuse(out, sizeof(uint64_t) + text_size);
    if (bytes) {
        store_le64(bytes, text_size);
        char *text = memset(bytes + sizeof(uint64_t), ' ', text_size);
        size_t length = json_dumpb(header, text, text_size, JSON_COMPACT);
        out->failed = length == 0 || length > text_size;
    }
    json_decref(header);
}

struct shard_sum shard_sum_text(uint64_t hash)
{
    struct shard_sum sum;
    snprintf(sum.text, sizeof sum.text, "%016" PRIx64, hash);
    return sum;
}

struct shard_sum shard_sum_of(const uint8_t *bytes, size_t size)
{
    return shard_sum_text(XXH3_64bits(bytes, size));
}

size_t shard_section_begin(struct buffer *out, const struct shard_schema *schema, const char *split,
                           size_t count)
{
    struct shard_section section = {.schema = schema, .count = count};
    snprintf(section.split, sizeof section.split, "%s", split);
    buffer_append(out, &section, sizeof section);
    return out->size;
}

void shard_section_end(struct buffer *out, size_t start)
{
    const size_t size = out->size - start;
    if (!out->failed)
        memcpy(out->data + start - sizeof(struct shard_section) +
                   offsetof(struct shard_section, size),
               &size, sizeof size);
}

void shard_section_from_rows(const struct shard_schema *schema, const uint8_t *rows, size_t count,
                             const struct buffer *others, struct buffer *out)
{
    const size_t start = shard_section_begin(out, schema, "", count);
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        uint8_t *column =
            tensor->kind == TENSOR_DENSE ? buffer_extend(out, count * tensor->size) : NULL;
        if (column)
            copy_strided(column, tensor->size, rows + tensor->row_offset,
                         schema->family->shards->format->record_size, count, tensor->size);
        if (tensor->kind != TENSOR_DENSE) {
            buffer_append(out, others->data, others->size);
            others++;
        }
    }
    shard_section_end(out, start);
}

bool shard_section_from_block(const struct conversion *conversion, struct buffer *out)
{
    const struct shard_schema *schema = conversion->schema;
    const struct records *records = &conversion->selection.records;
    if (!records->block || conversion->sums || conversion->fields != schema->fields ||
        !selection_keeps_all(&conversion->selection))
        return false;
    const size_t start = shard_section_begin(out, schema, "", records->count);
    const uint8_t *column = records->block->data;
    uint64_t elements = 0;
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        const size_t size = tensor_rows(tensor, records->count, elements) * tensor->size;
        const size_t lengths_size = size - sizeof elements;
        uint8_t *lengths = tensor->kind == TENSOR_OFFSETS ? buffer_extend(out, lengths_size) : NULL;
        for (size_t at = 0; lengths && at < lengths_size; at += sizeof elements)
            store_le64(lengths + at,
                       load_le64(column + at + sizeof elements) - load_le64(column + at));
        if (tensor->kind == TENSOR_OFFSETS)
            elements = load_le64(column + lengths_size) - load_le64(column);
        else
            buffer_append(out, column, size);
        column += size;
    }
    shard_section_end(out, start);
    return true;
}

/* Serial tensors come before any ragged one. A negative number means that a record has none. */
int64_t shard_section_renumber(const struct shard_section *section, uint8_t *columns, int64_t base)
{
    const int64_t max_serial = INT64_MAX / 4;
    int64_t next = base;
    for (size_t i = 0;
         i < tensor_count(section->schema) && tensor_at(section->schema, i)->kind == TENSOR_DENSE;
         i++) {
        const struct tensor *tensor = tensor_at(section->schema, i);
        for (uint8_t *at = columns;
             tensor->is_serial && at < columns + section->count * tensor->size;
             at += tensor->size) {
            const int64_t number = (int64_t)load_le64(at);
            if (number < 0 || number > max_serial || base > max_serial)
                continue;
            store_le64(at, (uint64_t)(number + base));
            next = number + base >= next ? number + base + 1 : next;
        }
        columns += section->count * tensor->size;
    }
    return next;
}
