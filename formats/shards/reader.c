#include "formats/shards/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/io/source.h"
#include "formats/io/walk.h"

#define MAX_BLOCK (4 * GIB)
#define ROWS_AT_ONCE_SIZE (16 * KIB)

struct shard_reader {
    struct reader base;
    const char *folder;
    struct manifest manifest;
    void *decoder;           /* The state of the family's shard_codec, if it has one. */
    struct buffer strays;    /* The names of shards that the manifest does not list. */
    uint64_t *first_records; /* The number of each shard's first record. */
    size_t next_shard, next_stray;
    uint64_t next_record;
    bool skips_checksums;
};

static int open_part(const struct shard_reader *reader, const char *name, uint64_t *size)
{
    char *path = path_join(reader->folder, name);
    int fd = path ? open_regular(path, size) : -1;
    int cause = errno;
    free(path);
    errno = cause;
    return fd;
}

static bool report_read_failure(struct batch *batch, int error, struct error *err)
{
    errno = error;
    if (is_process_failure(error))
        return fail_errno(err, "cannot read %s", batch->part);
    if (error == ENOENT)
        damage_set(&batch->damage, RULE_SHARD_MISSING, 0,
                   "the manifest lists this shard, but it is not there");
    else
        describe_read_failure(&batch->damage, error, 0);
    return true;
}

/* Makes the batch's damage cover all of its records. */
static void drop_records(struct batch *batch)
{
    batch->damage.records = batch->count;
    batch->damage.lost_bytes = batch->stored_bytes;
    batch->damage.stored_bytes = (double)batch->stored_bytes;
    batch->count = 0;
}

static bool verify_file(const struct shard_reader *reader, const struct shard_entry *shard,
                        struct batch *batch, struct error *err)
{
    uint8_t *header = buffer_reuse(batch->scratch, shard->header_size);
    if (!header)
        return fail_memory(err);
    uint64_t size;
    int fd = open_part(reader, shard->name.text, &size);
    if (fd < 0)
        return report_read_failure(batch, errno, err);
    bool whole = read_at(fd, header, shard->header_size, 0) == shard->header_size;
    int cause = errno;
    close(fd);

    if (size != shard->bytes)
        damage_set(&batch->damage, size < shard->bytes ? RULE_TRUNCATED : RULE_CHECKSUM, 0,
                   "the shard has %" PRIu64 " bytes, and the manifest says %" PRIu64, size,
                   shard->bytes);
    else if (!whole)
        return report_read_failure(batch, cause, err);
    else if (strcmp(shard_sum_of(header, shard->header_size).text, shard->header_sum) != 0)
        damage_set(&batch->damage, RULE_CHECKSUM, 0, "the shard's header fails its checksum");
    return true;
}

static bool claim_block(struct shard_reader *reader, struct batch *batch, struct error *err)
{
    const struct shard_entry *shard = &reader->manifest.shards[reader->next_shard];
    const uint64_t done = reader->next_record - reader->first_records[reader->next_shard];
    batch->part = shard->name.text;
    batch->place = reader->next_shard;
    if (done == 0 && !verify_file(reader, shard, batch, err))
        return false;

    batch->count = batch->damage.records
                       ? shard->records
                       : min_u64(reader->manifest.schema.block_records, shard->records - done);
    /* This is an estimate, which treats ragged records as all of one size. */
    const uint64_t data_size = shard->bytes - shard->header_size;
    batch->stored_bytes = batch->count * (data_size / shard->records) +
                          (done == 0 ? shard->header_size + data_size % shard->records : 0);
    reader->next_record += batch->count;
    reader->next_shard += done + batch->count == shard->records;
    if (batch->damage.records)
        drop_records(batch);
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct shard_reader *reader = (struct shard_reader *)base;
    batch->first_record = reader->next_record;
    batch->offset = NO_OFFSET;
    if (reader->next_shard < reader->manifest.shard_count) {
        if (!claim_block(reader, batch, err))
            return false;
    } else {
        batch->part = strings_get(&reader->strays, reader->next_stray++);
        damage_set(&batch->damage, RULE_SHARD_STRAY, 0, "the manifest does not list this file");
        batch->damage.is_stray = true;
    }
    batch->last = reader->next_shard == reader->manifest.shard_count &&
                  reader->next_stray == strings_count(&reader->strays);
    return true;
}

/* Finds the block's rows of a ragged tensor, from offsets that may be damaged. */
static bool find_elements(const uint8_t *offsets, size_t count, uint64_t total, uint64_t *first,
                          uint64_t *rows)
{
    *first = load_le64(offsets);
    uint64_t end = *first;
    for (size_t i = 1; i <= count; i++) {
        const uint64_t next = load_le64(offsets + i * sizeof next);
        if (next < end)
            return false;
        end = next;
    }
    *rows = end - *first;
    return end <= total;
}

/* Reads each tensor's block into the scratch buffer, and says where it starts there. */
static bool read_columns(const struct shard_reader *reader, int fd, struct batch *batch,
                         size_t *starts, struct error *err)
{
    const struct shard_schema *schema = &reader->manifest.schema;
    const struct shard_entry *shard = &reader->manifest.shards[batch->place];
    const uint64_t first_record = batch->first_record - reader->first_records[batch->place];
    uint64_t offset = shard->header_size;
    batch->scratch->size = 0;
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const struct tensor *tensor = tensor_at(schema, i);
        const uint64_t total = shard_tensor_rows(shard, tensor);
        uint64_t first = first_record;
        uint64_t rows = tensor_rows(tensor, batch->count, 0);
        if (tensor->kind == TENSOR_RAGGED &&
            (!find_elements(batch->scratch->data + starts[tensor->offsets], batch->count, total,
                            &first, &rows) ||
             rows * tensor->size > MAX_BLOCK)) {
            damage_set(&batch->damage, RULE_MANIFEST, 0,
                       "the offsets of \"%s\" do not fit that tensor, or give a block over 4 GiB",
                       tensor->name);
            return true;
        }
        const size_t size = rows * tensor->size;
        starts[i] = batch->scratch->size;
        uint8_t *column = buffer_extend(batch->scratch, size);
        if (!column)
            return fail_memory(err);
        if (read_at(fd, column, size, offset + first * tensor->size) != size)
            return report_read_failure(batch, errno, err);
        const char *sums = json_string_value(json_object_get(shard->block_sums, tensor->name));
        if (!reader->skips_checksums &&
            memcmp(shard_sum_of(column, size).text,
                   sums + first_record / schema->block_records * SHARD_SUM_DIGITS,
                   SHARD_SUM_DIGITS) != 0) {
            damage_set(&batch->damage, RULE_CHECKSUM, 0,
                       "the tensor \"%s\" fails its checksum in a block of %s record%s",
                       tensor->name, grouped(batch->count).text, plural(batch->count));
            return true;
        }
        offset += total * tensor->size;
    }
    return true;
}

/* Copies the dense columns into the batch's rows, and points the batch at the other columns. */
static void make_rows(const struct shard_schema *schema, const uint8_t *const *columns,
                      struct batch *batch)
{
    const size_t row_size = schema->family->shards->format->record_size;
    batch->block = batch->scratch;
    /* So many rows stay in the first-level cache until they have all of their columns. */
    const size_t step = max_u64(ROWS_AT_ONCE_SIZE / row_size, 1);
    for (size_t first = 0; first < batch->count; first += step) {
        const size_t count = min_u64(step, batch->count - first);
        uint8_t *rows = memset(batch->bytes + first * row_size, 0, count * row_size);
        for (size_t i = 0, ragged = 0; i < tensor_count(schema); i++) {
            const struct tensor *tensor = tensor_at(schema, i);
            if (tensor->kind == TENSOR_DENSE)
                copy_strided(rows + tensor->row_offset, row_size, columns[i] + first * tensor->size,
                             tensor->size, count, tensor->size);
            else
                batch->ragged[ragged++] = columns[i];
        }
    }
}

static bool read_block(const struct shard_reader *reader, int fd, struct batch *batch,
                       struct error *err)
{
    const struct shard_schema *schema = &reader->manifest.schema;
    const size_t count = tensor_count(schema);
    size_t *starts = calloc(count + 1, sizeof *starts);
    const uint8_t **columns = (const uint8_t **)calloc(count + 1, sizeof *columns);
    bool going =
        ((starts && columns) || fail_memory(err)) && read_columns(reader, fd, batch, starts, err);
    if (going && !batch->damage.records) {
        for (size_t i = 0; i < count; i++)
            columns[i] = batch->scratch->data + starts[i];
        if (reader->decoder)
            going = schema->family->shards->codec->decode(reader->decoder, columns, batch) ||
                    fail_memory(err);
        else
            make_rows(schema, columns, batch);
    }
    free(starts);
    free((void *)columns);
    return going;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct shard_reader *reader = (struct shard_reader *)base;
    if (batch->count == 0)
        return true;
    uint64_t size;
    int fd = open_part(reader, batch->part, &size);
    bool going =
        fd < 0 ? report_read_failure(batch, errno, err) : read_block(reader, fd, batch, err);
    if (fd >= 0)
        close(fd);
    if (batch->damage.records)
        drop_records(batch);
    return going;
}

static bool read_rows(const char *folder, const struct manifest *manifest,
                      const struct shard_entry *shard, uint64_t first_record, size_t count,
                      bool verifies, struct buffer *columns, size_t *starts, struct error *err)
{
    const struct shard_reader reader = {
        .folder = folder,
        .manifest = {.schema = manifest->schema, .shards = (struct shard_entry *)shard},
        .first_records = &(uint64_t){0},
        .skips_checksums = !verifies};
    struct batch batch = {
        .scratch = columns, .part = shard->name.text, .first_record = first_record, .count = count};
    bool is_read = !verifies || verify_file(&reader, shard, &batch, err);
    if (is_read && !batch.damage.records) {
        const int fd = open_part(&reader, batch.part, &(uint64_t){0});
        is_read = fd < 0 ? report_read_failure(&batch, errno, err)
                         : read_columns(&reader, fd, &batch, starts, err);
        if (fd >= 0)
            close(fd);
    }
    return is_read && (!batch.damage.records || fail(err, "%s", batch.damage.message));
}

bool shard_read_block(const char *folder, const struct manifest *manifest,
                      const struct shard_entry *shard, uint64_t first_record,
                      struct buffer *columns, size_t *starts, struct error *err)
{
    const size_t count = min_u64(manifest->schema.block_records, shard->records - first_record);
    return read_rows(folder, manifest, shard, first_record, count, true, columns, starts, err);
}

bool shard_read_unverified(const char *folder, const struct manifest *manifest,
                           const struct shard_entry *shard, uint64_t first_record, size_t count,
                           struct buffer *columns, size_t *starts, struct error *err)
{
    return read_rows(folder, manifest, shard, first_record, count, false, columns, starts, err);
}

bool shard_verify(const char *folder, const struct manifest *manifest,
                  const struct shard_entry *shard, struct error *err)
{
    struct buffer columns = {0};
    size_t *starts = calloc(tensor_count(&manifest->schema) + 1, sizeof *starts);
    bool going = starts || fail_memory(err);
    for (uint64_t first = 0; going && first < shard->records;
         first += manifest->schema.block_records)
        going = shard_read_block(folder, manifest, shard, first, &columns, starts, err);
    buffer_free(&columns);
    free(starts);
    return going;
}

static void close_reader(struct reader *base)
{
    struct shard_reader *reader = (struct shard_reader *)base;
    if (reader->decoder)
        reader->manifest.schema.family->shards->codec->close(reader->decoder);
    manifest_free(&reader->manifest);
    strings_free(&reader->strays);
    free(reader->first_records);
    free(reader);
}

static bool manifest_lists(const struct manifest *manifest, const char *file_name)
{
    const char *prefix = "shard-";
    if (!text_starts_with(file_name, prefix))
        return false;
    size_t index = strtoul(file_name + strlen(prefix), NULL, 10);
    return index < manifest->shard_count &&
           strcmp(manifest->shards[index].name.text, file_name) == 0;
}

static bool index_folder(struct shard_reader *reader, struct error *err)
{
    const struct manifest *manifest = &reader->manifest;
    reader->first_records = calloc(manifest->shard_count, sizeof *reader->first_records);
    if (!reader->first_records)
        return fail_memory(err);
    for (size_t i = 1; i < manifest->shard_count; i++)
        reader->first_records[i] = reader->first_records[i - 1] + manifest->shards[i - 1].records;

    struct buffer names = {0};
    bool listed = list_folder(reader->folder, &names) || fail_errno(err, "cannot list the folder");
    for (size_t i = 0; i < strings_count(&names); i++) {
        const char *name = strings_get(&names, i);
        if (name[0] != '.' && text_ends_with(name, SHARD_EXTENSION) &&
            !manifest_lists(manifest, name))
            strings_add(&reader->strays, name);
    }
    strings_free(&names);
    return listed && (!reader->strays.failed || fail_memory(err));
}

static bool read_manifest(struct shard_reader *reader, const struct dataset *dataset,
                          struct error *problem)
{
    struct manifest *manifest = &reader->manifest;
    if (!manifest_read(reader->folder, manifest, problem))
        return false;
    const struct shard_codec *codec = manifest->schema.family->shards->codec;
    errno = 0;
    reader->decoder =
        codec ? codec->open(&manifest->schema, manifest->document, dataset, problem) : NULL;
    return reader->decoder || !codec;
}

bool shard_reader_open(const char *folder, const struct dataset *dataset, struct reader **opened,
                       struct damage *damage, struct error *err)
{
    *opened = NULL;
    struct shard_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    reader->folder = folder;

    struct error problem;
    if (!read_manifest(reader, dataset, &problem)) {
        bool ours = is_process_failure(errno);
        damage_set(damage, RULE_MANIFEST, 0, MANIFEST_NAME " %s", problem.message);
        damage->fails_dataset = true;
        close_reader(&reader->base);
        return !ours || fail(err, "%s", damage->message);
    }
    if (!index_folder(reader, err)) {
        close_reader(&reader->base);
        return false;
    }
    reader->base = (struct reader){
        .format = reader->manifest.schema.family->shards->format,
        .fields = reader->manifest.schema.fields,
        .has_known_schema = json_object_get(reader->manifest.document, "domain") != NULL,
        .stored_options = json_object_get(reader->manifest.document, "options"),
        .claim = claim,
        .fetch = fetch,
        .close = close_reader,
    };
    *opened = &reader->base;
    return true;
}
