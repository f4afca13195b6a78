/* Reads and vets a shard folder's manifest.json. */
#ifndef FORMATS_SHARDS_MANIFEST_H
#define FORMATS_SHARDS_MANIFEST_H

#include "base/error.h"
#include "formats/shards/layout.h"

/* Lies at the top of what a part wrote as shards, for merge. */
#define PART_FILE_NAME "part.json"

/* The strings belong to the manifest. */
struct shard_entry {
    struct shard_name name;
    uint64_t records;
    uint64_t bytes;
    uint64_t header_size;
    const char *header_sum;
    const json_t *block_sums; /* By tensor, SHARD_SUM_DIGITS for each block. */
    const json_t *elements;   /* By ragged tensor. */
};

struct manifest {
    json_t *document;
    struct shard_schema schema;
    struct shard_entry *shards;
    size_t shard_count;
};

/* Whether this is a manifest or a shard of ours. */
bool file_names_generator(const char *path);
/* Whether shardvet wrote shards here, going by the manifest or, failing that, by a shard. */
bool is_shard_folder(const char *folder);

/* For a manifest, or a file beside one. The first fails as manifest_read does, and the second with
 * the cause in errno. */
bool read_json_file(const char *path, size_t limit, json_t **document, struct error *problem);
bool write_new_file(const char *path, const struct buffer *text);

/* Says in `problem` what is wrong with it; errno is then not 0 if it could not be read at all.
 * Free it either way. */
bool manifest_read(const char *folder, struct manifest *manifest, struct error *problem);
void manifest_free(struct manifest *manifest);

uint64_t shard_tensor_rows(const struct shard_entry *shard, const struct tensor *tensor);
bool manifest_lists(const struct manifest *manifest, const char *file_name);

#endif
