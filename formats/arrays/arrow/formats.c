/* Recognises and opens the formats `parquet` and `arrow`. */
#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/arrow/loading.h"
#include "formats/arrays/arrow/reader.h"
#include "formats/arrays/family.h"
#include "formats/arrays/hub/folders.h"
#include "formats/common/file_names.h"
#include "formats/io/plugins.h"
#include "formats/io/unsupported_type.h"

#define STREAM_END "\xff\xff\xff\xff\0\0\0\0"
#define MAX_NESTED_CHUNK (2 * GIB)

enum {
    TAIL_SIZE = 8,
    MAX_SCHEMA_SIZE = 1 << 26,
    /* A page of one repeated value has no more rows than this for each of its bytes. */
    MAX_ROWS_PER_BYTE = 1 << 16,
};

extern const struct format parquet_format, arrow_format;

static enum probe_score probe_by_name(const struct format *format, const struct probe_data *data)
{
    return data->expects_data && is_named_as(format, data->name) &&
                   !has_better_explanation(data->head, data->size) &&
                   !other_unsupported_type(data->head, data->size)
               ? PROBE_WEAK
               : PROBE_NONE;
}

static enum probe_score probe_parquet(const struct probe_data *data)
{
    const struct span head = span_of(data->head, data->size);
    const bool has_magic = span_starts(head, "PAR1") || span_starts(head, "PARE");
    return span_starts(head, "PAR1\x15") || (has_magic && is_named_as(&parquet_format, data->name))
               ? PROBE_SURE
               : probe_by_name(&parquet_format, data);
}

/* A stream starts with a marker, and the padded length of its schema. */
static enum probe_score probe_arrow(const struct probe_data *data)
{
    const bool is_stream = data->size > 2 * TAIL_SIZE && load_le32(data->head) == UINT32_MAX &&
                           load_le32(data->head + 4) % 8 == 0 &&
                           load_le32(data->head + 4) - 1 < MAX_SCHEMA_SIZE &&
                           load_le32(data->head + 8) - 4 <= 60;
    return span_starts(span_of(data->head, data->size), "ARROW1") ||
                   (is_stream && data->expects_data)
               ? PROBE_SURE
               : probe_by_name(&arrow_format, data);
}

static void close_reader(struct reader *base)
{
    struct arrow_reader *reader = (struct arrow_reader *)base;
    row_group_release(reader->group);
    if (reader->file)
        reader->plugin->close(reader->file);
    leaves_free(&reader->leaves);
    locator_free(&reader->files.locator);
    json_decref(reader->pool_key.header);
    inferred_schema_free(&reader->inferred);
    spool_close(&reader->spool);
    stream_close(reader->stream);
    free(reader);
}

static void inspect_end(struct arrow_reader *reader, int fd, const struct place *place,
                        struct damage *damage)
{
    char tail[TAIL_SIZE] = "";
    if (place->size >= TAIL_SIZE)
        read_at(fd, tail, TAIL_SIZE, place->start + place->size - TAIL_SIZE);
    reader->lacks_end = reader->container == CONTAINER_IPC_FILE
                            ? memcmp(tail + 2, "ARROW1", 6) != 0
                            : memcmp(tail, STREAM_END, TAIL_SIZE) != 0;
    if (reader->container != CONTAINER_PARQUET || memcmp(tail + 4, "PAR1", 4) == 0)
        return;
    if (memcmp(tail + 4, "PARE", 4) == 0)
        damage_set(damage, RULE_UNREAD_DATA, 0, "the file is encrypted");
    else
        damage_set(damage, RULE_TRUNCATED, 0,
                   "the file does not end with PAR1, so it was cut or its writer was never closed; "
                   "without the footer no row can be read");
}

static void inspect_groups(struct arrow_reader *reader, struct damage *damage)
{
    const struct arrow_plugin *plugin = reader->plugin;
    const struct leaf *large = NULL;
    for (size_t group = 0; group < plugin->group_count(reader->file) && !damage->records; group++) {
        const uint64_t rows = plugin->group_rows(reader->file, group);
        if (rows > MAX_ROWS_PER_BYTE * reader->size - reader->rows)
            damage_set(damage, RULE_TOO_LARGE, 0,
                       "row group %zu claims %s rows, which a file of %s bytes cannot hold", group,
                       grouped(rows).text, grouped(reader->size).text);
        reader->rows += rows;
        for (size_t i = 0; reader->leaves.has_bytes && i < leaf_count(&reader->leaves); i++) {
            const struct leaf *leaf = leaf_at(&reader->leaves, i);
            if ((leaf->is_file || (leaf->step_count && leaf->storage.kind == STORED_BYTES)) &&
                plugin->column_bytes(reader->file, group, leaf->column) > MAX_NESTED_CHUNK)
                large = leaf;
        }
    }
    if (large)
        add_whole_finding(
            &reader->base.notices, RULE_HARD_TO_LOAD,
            "a row group has over 2 GiB in the nested column \"%s\", so pyarrow raises "
            "when it reads the group whole",
            large->name);
}

static bool open_file(struct arrow_reader *reader, const struct opening *opening,
                      struct damage *damage, struct error *err)
{
    struct stream *stream = opening->stream;
    const bool is_ipc_file = span_starts(span_of(stream->ahead.data, stream->ahead.size), "ARROW1");
    struct place place;
    reader->container = opening->format == &parquet_format ? CONTAINER_PARQUET
                        : is_ipc_file                      ? CONTAINER_IPC_FILE
                                                           : CONTAINER_IPC_STREAM;
    if (!spool_stream(&reader->spool, stream, &place, damage, err))
        return false;
    const int fd = stream_is_plain_file(stream) ? stream->source.fd : place.spool;
    reader->size = place.size;
    if (!damage->records)
        inspect_end(reader, fd, &place, damage);
    if (damage->records)
        return true;
    struct arrow_problem problem;
    reader->file = reader->plugin->open(reader->container, fd, place.start, place.size, &problem);
    if (!reader->file) {
        damage_set(damage,
                   problem.kind == PROBLEM_CORRUPT ? RULE_BAD_HEADER : rule_of_problem(&problem), 0,
                   "its %s cannot be read: %s",
                   opening->format == &parquet_format ? "footer" : "schema", problem.message);
        return problem.kind != PROBLEM_OF_PROCESS || fail(err, "%s", problem.message);
    }
    find_leaves(&reader->leaves, reader->plugin->schema(reader->file), &reader->base.notices);
    if (leaf_count(&reader->leaves) == 0)
        damage_set(damage, RULE_EMPTY_FILE, 0, "the file has no columns with values");
    else if (leaf_count(&reader->leaves) > MAX_FIELDS)
        damage_set(damage, RULE_TOO_LARGE, 0, "the file has more than the limit of %s columns",
                   grouped(MAX_FIELDS).text);
    else if (reader->container == CONTAINER_PARQUET)
        inspect_groups(reader, damage);
    return !reader->leaves.items.failed || fail_memory(err);
}

static bool open_arrow(const struct opening *opening, struct reader **opened, struct damage *damage,
                       struct error *err)
{
    const struct arrow_plugin *plugin;
    if (!load_arrow_plugin(&plugin, err))
        return false;
    if (!plugin) {
        describe_missing_plugin(damage, "Parquet and Arrow");
        return true;
    }
    struct arrow_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    reader->base = (struct reader){.format = opening->format, .close = close_reader};
    reader->dataset = opening->dataset;
    reader->plugin = plugin;
    reader->spool.folder = opening->dataset->temp_dir;
    reader->split = split_named(opening->split);
    reader->may_be_unlabelled = split_may_lack_labels(opening->split) ||
                                strcasestr(opening->name, "unlabel") ||
                                strcasestr(opening->name, "unsupervised");
    named_files_begin(&reader->files, opening);
    begin_arrow_reading(reader);
    const bool going = open_file(reader, opening, damage, err);
    damage->fails_dataset |= damage->records && damage->rule == RULE_UNREAD_DATA;
    if (!going || damage->records) {
        reader_close(&reader->base);
        return going;
    }
    reader->stream = opening->stream;
    *opened = &reader->base;
    return true;
}

static int64_t count_parquet_rows(const struct entry *entry, const struct dataset *dataset)
{
    struct stream *stream = entry->damage ? NULL : stream_open(&entry->place, dataset->cancelled);
    if (!stream)
        return -1;
    stream_peek(stream, TAIL_SIZE);
    const struct opening opening = {&parquet_format, dataset, stream, .name = entry->name};
    struct reader *reader = NULL;
    if (!open_arrow(&opening, &reader, &(struct damage){0}, &(struct error){""}) || !reader)
        stream_close(stream);
    const int64_t rows = reader ? (int64_t)((struct arrow_reader *)reader)->rows : -1;
    reader_close(reader);
    return rows;
}

static bool gather(struct gathering *gathering)
{
    return inspect_hub_folders(gathering, count_parquet_rows);
}

static const struct array_format columns_format = {.format_group = "arrow",
                                                   .has_whole_objects = true,
                                                   .states_classes = true,
                                                   .pack = pack_arrow_rows};

const struct format parquet_format = {
    .name = "parquet",
    .summary = "Parquet tables, with Hugging Face's images, classes, tensors and boxes",
    .extensions = (const char *const[]){".parquet", ".pq", NULL},
    .family = &array_family,
    .traits = {.has_late_schema = true, .lacks_own_bytes = true},
    .probe = probe_parquet,
    .layout = {.gather = gather},
    .open = open_arrow,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_arrow_writer,
                                       .export = &parquet_export_format},
    .priv = &columns_format,
};

const struct format arrow_format = {
    .name = "arrow",
    .summary = "Arrow IPC streams and files, as save_to_disk and Feather write them",
    .extensions = (const char *const[]){".arrow", ".feather", ".arrows", NULL},
    .family = &array_family,
    .traits = {.has_late_schema = true, .lacks_own_bytes = true},
    .probe = probe_arrow,
    .open = open_arrow,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_arrow_writer},
    .priv = &columns_format,
};
