#include "formats/arrays/export/writer.h"

#include "formats/io/spool.h"

#define DEFAULT_SHARD_SIZE (256 * MIB)

/* Only one file can be open, so the first split is written at once, and the others wait on disk. */
struct waiting_split {
    struct split_name split;
    struct spool rows;
};

struct export_writer {
    struct writer base;
    struct sink *sink;
    const struct export_files *files;
    const struct dataset *dataset; /* It is NULL until the first row has come. */
    struct split_name split;
    struct waiting_split waiting[MAX_SPLITS];
    size_t waiting_count;

    void *file; /* Or NULL. */
    struct buffer name;
    uint64_t file_number, file_size, file_rows, rows;
};

const struct array_format export_array_format = {
    .format_group = "export", .object_traits = HAS_CROWDS, .pack = pack_for_export};

static bool end_file(struct export_writer *writer, struct error *err)
{
    if (!writer->file)
        return true;
    const bool is_ended =
        writer->files->finish(writer->file, err) &&
        note_written_rows(writer->sink, buffer_text(&writer->name), writer->file_rows, err);
    writer->files->close(writer->file);
    writer->file = NULL;
    return is_ended;
}

static bool write_row(struct export_writer *writer, struct span cells, struct error *err)
{
    const struct dataset *dataset = writer->dataset;
    const uint64_t size = span_size(cells) + writer->files->cell_overhead *
                                                 export_column_count(dataset->export_schema);
    const uint64_t most = dataset->shard_size                                  ? dataset->shard_size
                          : dataset->shard_records || !writer->sink->is_folder ? UINT64_MAX
                                                                               : DEFAULT_SHARD_SIZE;
    if ((writer->file_size + size > most || writer->file_rows == dataset->shard_records) &&
        !end_file(writer, err))
        return false;
    if (!writer->file) {
        writer->name.size = writer->file_rows = 0;
        writer->file_size = writer->files->file_overhead;
        writer->files->name(&writer->name, writer->split.text, writer->file_number++);
        writer->file = writer->files->begin(writer->sink, buffer_text(&writer->name),
                                            dataset->export_schema, err);
    }
    writer->file_size += size;
    writer->file_rows++;
    return writer->file && writer->files->add(writer->file, cells, writer->rows++, err);
}

static bool postpone(struct export_writer *writer, const struct export_row *row,
                     const uint8_t *bytes, struct error *err)
{
    size_t index = 0;
    while (index < writer->waiting_count &&
           strcmp(writer->waiting[index].split.text, row->split.text) != 0)
        index++;
    if (!writer->sink->is_folder)
        return fail(err, "%s: the data has several splits, so the output must be a folder",
                    writer->sink->name);
    if (index == MAX_SPLITS)
        return fail(err, "the data has more than the limit of %d splits", MAX_SPLITS);
    if (index == writer->waiting_count)
        writer->waiting[writer->waiting_count++] =
            (struct waiting_split){row->split, {.folder = writer->sink->scratch_folder}};
    return spool_append(&writer->waiting[index].rows, bytes, sizeof *row + row->size, err);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader, (void)name;
    struct export_writer *writer = (struct export_writer *)base;
    struct export_row row;
    bool going = true;
    for (size_t at = 0; going && at < packed->size; at += sizeof row + row.size) {
        memcpy(&row, packed->data + at, sizeof row);
        writer->split = writer->dataset ? writer->split : row.split;
        writer->dataset = row.dataset;
        going = strcmp(row.split.text, writer->split.text) == 0
                    ? write_row(writer, span_of(packed->data + at + sizeof row, row.size), err)
                    : postpone(writer, &row, packed->data + at, err);
    }
    return going;
}

static bool write_waiting(struct export_writer *writer, struct waiting_split *waiting,
                          struct error *err)
{
    struct buffer cells = {0};
    struct export_row row = {0};
    bool going = true;
    writer->split = waiting->split;
    writer->file_number = 0;
    for (uint64_t at = 0; going && at < waiting->rows.size; at += sizeof row + row.size)
        going = (!*writer->dataset->cancelled || fail(err, "interrupted")) &&
                spool_read(&waiting->rows, at, &row, sizeof row, err) &&
                (buffer_reuse(&cells, row.size) || fail_memory(err)) &&
                spool_read(&waiting->rows, at + sizeof row, cells.data, row.size, err) &&
                write_row(writer, span_of(cells.data, row.size), err);
    buffer_free(&cells);
    spool_close(&waiting->rows);
    return going && end_file(writer, err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct export_writer *writer = (struct export_writer *)base;
    bool going = end_file(writer, err);
    for (size_t i = 0; going && i < writer->waiting_count; i++)
        going = write_waiting(writer, &writer->waiting[i], err);
    return going;
}

static void close_writer(struct writer *base)
{
    struct export_writer *writer = (struct export_writer *)base;
    if (writer->file)
        writer->files->close(writer->file);
    for (size_t i = 0; i < writer->waiting_count; i++)
        spool_close(&writer->waiting[i].rows);
    buffer_free(&writer->name);
    free(writer);
}

struct writer *open_export_writer(struct sink *sink, const struct export_files *files)
{
    struct export_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct export_writer){{add, finish, close_writer}, .sink = sink, .files = files};
    return writer ? &writer->base : NULL;
}
