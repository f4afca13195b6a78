/* Where things lie in a shard folder and in one shard, a safetensors file. */
#ifndef FORMATS_SHARDS_LAYOUT_H
#define FORMATS_SHARDS_LAYOUT_H

#include "formats/format.h"

#define MANIFEST_NAME "manifest.json"
#define LARGEST_MANIFEST (256 * MIB)
#define SHARD_EXTENSION ".safetensors"
/* Both the manifest and each shard's metadata carry this under the key "generator". */
#define SHARD_GENERATOR "shardvet"

enum {
    SHARD_FORMAT_VERSION = 1,
    SHARD_HEADER_SIZE = 4096,
    SHARD_BLOCK_RECORDS = 16384, /* One checksum covers this many records of one tensor. */
    SHARD_SUM_DIGITS = 16,
};

/* The tensors that one folder has. */
struct shard_schema {
    const struct family *family;
    field_set fields;
    const struct tensor *tensors[MOST_TENSORS];
    size_t tensor_count;
    size_t record_bytes;
};

struct shard_schema shard_schema(const struct family *family, field_set fields);

/* Where a tensor starts in a shard of `records`; past the last tensor, the size of the file. */
uint64_t shard_tensor_offset(const struct shard_schema *schema, size_t tensor, uint64_t records);

struct shard_name {
    char text[40];
};

struct shard_name shard_name(size_t index);

/* The dtype and shape of a tensor with `records` rows. */
json_t *shard_tensor_to_json(const struct tensor *tensor, uint64_t records);
/* Fills `out` with SHARD_HEADER_SIZE bytes. */
void shard_header(const struct shard_schema *schema, uint64_t records, struct buffer *out);

struct shard_sum {
    char text[SHARD_SUM_DIGITS + 1];
};

struct shard_sum shard_sum_text(uint64_t hash);
struct shard_sum shard_sum_of(const uint8_t *bytes, size_t size);

/* Between rows of `row_size` bytes and one tensor's column of them. */
void rows_to_column(const struct tensor *tensor, const uint8_t *rows, size_t row_size, size_t count,
                    uint8_t *column);
void column_to_rows(const struct tensor *tensor, const uint8_t *column, size_t count, uint8_t *rows,
                    size_t row_size);

#endif
