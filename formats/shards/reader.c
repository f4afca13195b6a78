#include "formats/shards/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/shards/manifest.h"
#include "formats/stream/source.h"
#include "formats/stream/walk.h"

struct shard_reader {
    struct reader base;
    const char *folder;
    struct manifest manifest;
    struct buffer strays;
    uint64_t *first_records; /* By shard. */
    size_t next_shard, next_stray;
    uint64_t next_record;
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
    if (is_our_failure(error))
        return fail_errno(err, "cannot read %s", batch->part);
    if (error == ENOENT)
        damage_set(&batch->damage, RULE_SHARD_MISSING, 0,
                   "the manifest lists this shard, but it is not there");
    else
        describe_read_failure(&batch->damage, error, 0);
    return true;
}

/* Makes the batch's damage cover all of its records. */
static void condemn(struct batch *batch)
{
    batch->damage.records = batch->count;
    batch->damage.lost_bytes = batch->stored_bytes;
    batch->damage.stored_bytes = (double)batch->stored_bytes;
    batch->count = 0;
}

static bool vet_shard_file(const struct shard_reader *reader, const struct shard_entry *shard,
                           struct batch *batch, struct error *err)
{
    uint8_t header[SHARD_HEADER_SIZE];
    uint64_t size;
    int fd = open_part(reader, shard->name.text, &size);
    if (fd < 0)
        return report_read_failure(batch, errno, err);
    bool whole = read_at(fd, header, sizeof header, 0) == sizeof header;
    int cause = errno;
    close(fd);

    if (size != shard->bytes)
        damage_set(&batch->damage, size < shard->bytes ? RULE_TRUNCATED : RULE_CHECKSUM, 0,
                   "the shard has %" PRIu64 " bytes, and the manifest says %" PRIu64, size,
                   shard->bytes);
    else if (!whole)
        return report_read_failure(batch, cause, err);
    else if (strcmp(shard_sum_of(header, sizeof header).text, shard->header_sum) != 0)
        damage_set(&batch->damage, RULE_CHECKSUM, 0, "the shard's header fails its checksum");
    return true;
}

static bool claim_block(struct shard_reader *reader, struct batch *batch, struct error *err)
{
    const struct shard_entry *shard = &reader->manifest.shards[reader->next_shard];
    const uint64_t done = reader->next_record - reader->first_records[reader->next_shard];
    batch->part = shard->name.text;
    batch->place = reader->next_shard;
    if (done == 0 && !vet_shard_file(reader, shard, batch, err))
        return false;

    batch->count = batch->damage.records ? shard->records
                                         : min_u64(SHARD_BLOCK_RECORDS, shard->records - done);
    batch->stored_bytes =
        batch->count * reader->manifest.schema.record_bytes + (done == 0 ? SHARD_HEADER_SIZE : 0);
    reader->next_record += batch->count;
    reader->next_shard += done + batch->count == shard->records;
    if (batch->damage.records)
        condemn(batch);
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

static bool read_block(const struct shard_reader *reader, int fd, struct batch *batch,
                       struct error *err)
{
    const struct shard_schema *schema = &reader->manifest.schema;
    const struct shard_entry *shard = &reader->manifest.shards[batch->place];
    const uint64_t first = batch->first_record - reader->first_records[batch->place];
    const size_t row_size = reader->base.format->record_size;

    memset(batch->bytes, 0, batch->count * row_size);
    for (size_t i = 0; i < schema->tensor_count; i++) {
        const struct tensor *tensor = schema->tensors[i];
        const size_t size = batch->count * tensor->size;
        uint8_t *column = buffer_reuse(batch->scratch, size);
        if (!column)
            return fail_memory(err);
        uint64_t offset = shard_tensor_offset(schema, i, shard->records) + first * tensor->size;
        if (read_at(fd, column, size, offset) != size)
            return report_read_failure(batch, errno, err);
        const char *sum = shard->block_sums[i] + first / SHARD_BLOCK_RECORDS * SHARD_SUM_DIGITS;
        if (memcmp(shard_sum_of(column, size).text, sum, SHARD_SUM_DIGITS) != 0) {
            damage_set(&batch->damage, RULE_CHECKSUM, 0,
                       "the tensor \"%s\" fails its checksum in a block of %s record%s",
                       tensor->name, grouped(batch->count).text, plural(batch->count));
            return true;
        }
        column_to_rows(tensor, column, batch->count, batch->bytes, row_size);
    }
    return true;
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
        condemn(batch);
    return going;
}

static void close_reader(struct reader *base)
{
    struct shard_reader *reader = (struct shard_reader *)base;
    manifest_free(&reader->manifest);
    strings_free(&reader->strays);
    free(reader->first_records);
    free(reader);
}

static bool survey_folder(struct shard_reader *reader, struct error *err)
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

bool shard_reader_open(const char *folder, struct reader **opened, struct damage *damage,
                       struct error *err)
{
    *opened = NULL;
    struct shard_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    reader->folder = folder;

    struct error problem;
    if (!manifest_read(folder, &reader->manifest, &problem)) {
        bool ours = is_our_failure(errno);
        damage_set(damage, RULE_MANIFEST, 0, MANIFEST_NAME " %s", problem.message);
        damage->fails_dataset = true;
        close_reader(&reader->base);
        return !ours || fail(err, "%s", damage->message);
    }
    if (!survey_folder(reader, err)) {
        close_reader(&reader->base);
        return false;
    }
    reader->base = (struct reader){
        .format = reader->manifest.schema.family->shard_format,
        .fields = reader->manifest.schema.fields,
        .stored_options = json_object_get(reader->manifest.document, "options"),
        .reopenable = true,
        .claim = claim,
        .fetch = fetch,
        .close = close_reader,
    };
    *opened = &reader->base;
    return true;
}
