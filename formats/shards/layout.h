/* The layout of a shard folder, and of one shard, which is a safetensors file. */
#ifndef FORMATS_SHARDS_LAYOUT_H
#define FORMATS_SHARDS_LAYOUT_H

#include "formats/reader.h"

#define MANIFEST_NAME "manifest.json"
#define MAX_MANIFEST (256 * MIB)
#define SHARD_EXTENSION ".safetensors"
/* Both the manifest and each shard's metadata carry this under the key "generator". */
#define SHARD_GENERATOR "shardvet"

#define NO_TENSOR SIZE_MAX

enum {
    SHARD_FORMAT_VERSION = 1,
    SHARD_PAGE = 4096, /* A header fills whole pages. */
    MAX_BLOCK_RECORDS = 16384,
    SHARD_SUM_DIGITS = 16,
};

/* The tensors of one shard folder. It starts as zeros, and borrows the tensors' names. */
struct shard_schema {
    const struct family *family;
    field_set fields;
    struct buffer tensors;
    size_t record_bytes;    /* This does not include ragged tensors. */
    uint64_t block_records; /* One checksum covers this many records of one tensor. */
    json_t *description;    /* The family's own members of the manifest, or NULL. */
};

static inline size_t tensor_count(const struct shard_schema *schema)
{
    return BUFFER_COUNT(&schema->tensors, struct tensor);
}

static inline const struct tensor *tensor_at(const struct shard_schema *schema, size_t index)
{
    return &BUFFER_ITEMS(&schema->tensors, struct tensor)[index];
}

/* Returns the length of a tensor's first dimension. Only a ragged tensor needs `elements`. */
static inline uint64_t tensor_rows(const struct tensor *tensor, uint64_t records, uint64_t elements)
{
    return tensor->kind == TENSOR_RAGGED ? elements : records + (tensor->kind == TENSOR_OFFSETS);
}

/* Serves a family whose tensors are fixed. Without memory it sets `tensors.failed`. */
struct shard_schema shard_schema(const struct family *family, field_set fields);
void shard_schema_add(struct shard_schema *schema, const struct tensor *tensor);
/* Returns NO_TENSOR if there is none. */
size_t shard_schema_find(const struct shard_schema *schema, const char *name);
void shard_schema_free(struct shard_schema *schema);

/* Decodes the shards of a family whose tensors each manifest describes. */
struct shard_codec {
    /* Returns its state, or NULL with what is wrong with the manifest in `problem`. */
    void *(*open)(const struct shard_schema *schema, const json_t *manifest,
                  const struct dataset *dataset, struct error *problem);
    /* Takes one verified block of each tensor. Returns false without memory. */
    bool (*decode)(const void *state, const uint8_t *const *columns, struct batch *batch);
    void (*close)(void *state);
};

/* Workers pass records to the writer in sections. This header is followed by each tensor's column.
 * A column of offsets holds each record's length instead. */
struct shard_section {
    const struct shard_schema *schema; /* NULL for records that fit no schema. */
    char split[64];
    size_t count, size;
};

/* Returns the `start` for shard_section_end. */
size_t shard_section_begin(struct buffer *out, const struct shard_schema *schema, const char *split,
                           size_t count);
void shard_section_end(struct buffer *out, size_t start);
/* Appends a whole section. `others` are the columns of the tensors that are not dense, in order. */
void shard_section_from_rows(const struct shard_schema *schema, const uint8_t *rows, size_t count,
                             const struct buffer *others, struct buffer *out);
/* Appends a section if the records are a whole block of shards with the same tensors, and none is
 * dropped. Otherwise it returns false. */
bool shard_section_from_block(const struct conversion *conversion, struct buffer *out);
/* Adds `base` to the serial numbers in a section's columns, and returns the next unused number. */
int64_t shard_section_renumber(const struct shard_section *section, uint8_t *columns, int64_t base);

struct shard_name {
    char text[40];
};

struct shard_name shard_name(size_t index);

/* Returns an object with "dtype" and "shape". */
json_t *shard_tensor_to_json(const struct tensor *tensor, uint64_t rows);
/* Returns a size that is enough for the header of any shard of the schema. */
size_t shard_header_size(const struct shard_schema *schema);
/* Replaces the contents of `out` with a header. `rows` has a count for each tensor. */
void shard_header(const struct shard_schema *schema, const uint64_t *rows, struct buffer *out);

struct shard_sum {
    char text[SHARD_SUM_DIGITS + 1];
};

struct shard_sum shard_sum_text(uint64_t hash);
struct shard_sum shard_sum_of(const uint8_t *bytes, size_t size);

#endif
