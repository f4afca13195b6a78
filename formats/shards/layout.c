#include "formats/shards/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

struct shard_schema shard_schema(const struct family *family, field_set fields)
{
    struct shard_schema schema = {.family = family, .fields = family->shard_format->fields};
    for (size_t i = 0; i < family->tensor_count; i++) {
        const struct tensor *tensor = &family->tensors[i];
        if (tensor->field && !(tensor->field & fields)) {
            schema.fields &= ~tensor->field;
            continue;
        }
        schema.tensors[schema.tensor_count++] = tensor;
        schema.record_bytes += tensor->size;
    }
    return schema;
}

uint64_t shard_tensor_offset(const struct shard_schema *schema, size_t tensor, uint64_t records)
{
    uint64_t offset = SHARD_HEADER_SIZE;
    for (size_t i = 0; i < tensor; i++)
        offset += schema->tensors[i]->size * records;
    return offset;
}

struct shard_name shard_name(size_t index)
{
    struct shard_name name;
    snprintf(name.text, sizeof name.text, "shard-%05zu" SHARD_EXTENSION, index);
    return name;
}

json_t *shard_tensor_to_json(const struct tensor *tensor, uint64_t records)
{
    const uint64_t shape[] = {records, tensor->shape[0], tensor->shape[1]};
    return json_pack("{ss so}", "dtype", tensor->dtype, "shape",
                     json_from_counts(shape, 1 + tensor->rank));
}

void shard_header(const struct shard_schema *schema, uint64_t records, struct buffer *out)
{
    json_t *header = json_pack("{s{ss}}", "__metadata__", "generator", SHARD_GENERATOR);
    for (size_t i = 0; i < schema->tensor_count; i++) {
        const uint64_t ends[] = {shard_tensor_offset(schema, i, records) - SHARD_HEADER_SIZE,
                                 shard_tensor_offset(schema, i + 1, records) - SHARD_HEADER_SIZE};
        json_t *entry = shard_tensor_to_json(schema->tensors[i], records);
        json_put(&entry, "data_offsets", json_from_counts(ends, COUNT_OF(ends)));
        json_put(&header, schema->tensors[i]->name, entry);
    }
    const size_t text_size = SHARD_HEADER_SIZE - sizeof(uint64_t);
    uint8_t *bytes = buffer_reuse(out, SHARD_HEADER_SIZE);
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

static ALWAYS_INLINE void copy_each(uint8_t *to, size_t to_stride, const uint8_t *from,
                                    size_t from_stride, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

/* A copy of a size that the compiler knows is one instruction instead of a call. */
static void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                         size_t count, size_t size)
{
    if (size == 1)
        copy_each(to, to_stride, from, from_stride, count, 1);
    else if (size == 2)
        copy_each(to, to_stride, from, from_stride, count, 2);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, count, 4);
    else if (size == 8)
        copy_each(to, to_stride, from, from_stride, count, 8);
    else
        copy_each(to, to_stride, from, from_stride, count, size);
}

void rows_to_column(const struct tensor *tensor, const uint8_t *rows, size_t row_size, size_t count,
                    uint8_t *column)
{
    copy_strided(column, tensor->size, rows + tensor->row_offset, row_size, count, tensor->size);
}

void column_to_rows(const struct tensor *tensor, const uint8_t *column, size_t count, uint8_t *rows,
                    size_t row_size)
{
    copy_strided(rows + tensor->row_offset, row_size, column, tensor->size, count, tensor->size);
}
