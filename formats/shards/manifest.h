/* Reads, validates and writes a shard folder's manifest.json. */
#ifndef FORMATS_SHARDS_MANIFEST_H
#define FORMATS_SHARDS_MANIFEST_H

#include <errno.h>

#include "base/error.h"
#include "formats/shards/layout.h"

/* A --part run that writes shards puts this file at the top of its output, for `merge`. */
#define PART_FILE_NAME "part.json"

/* The strings belong to the manifest. */
struct shard_entry {
    struct shard_name name;
    uint64_t records;
    uint64_t bytes;
    uint64_t header_size;
    const char *header_sum;
    const json_t *block_sums; /* For each tensor, SHARD_SUM_DIGITS digits for each block. */
    const json_t *elements;   /* For each ragged tensor, its length. */
};

struct manifest {
    json_t *document;
    struct shard_schema schema;
    struct shard_entry *shards;
    size_t shard_count;
};

static inline bool fail_with(int cause)
{
    errno = cause;
    return false;
}

/* Tells whether the file is a manifest or a shard that shardvet wrote. */
bool file_names_generator(const char *path);
/* Tells whether shardvet wrote shards here, going by the manifest or else by a shard. */
bool is_shard_folder(const char *folder);

/* read_json_file fails as manifest_read does. write_new_file leaves the cause in errno. */
bool read_json_file(const char *path, size_t limit, json_t **document, struct error *problem);
bool write_new_file(const char *path, const struct buffer *text);

/* On failure `problem` says why, and errno is not 0 if the file could not be read at all. The
 * caller frees the manifest either way. */
bool manifest_read(const char *folder, struct manifest *manifest, struct error *problem);
void manifest_free(struct manifest *manifest);
/* Adds the members of `provenance` to `document`, writes it and frees it. The cause is in errno. */
bool manifest_write(const char *folder, json_t *document, json_t *provenance);

uint64_t shard_tensor_rows(const struct shard_entry *shard, const struct tensor *tensor);

#endif
