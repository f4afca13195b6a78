/* Writes a cleaned file with the schema and the metadata of its input. Workers serialise the kept
 * rows, and the writer encodes those. */
#include "formats/arrays/arrow/output.h"
#include "formats/arrays/arrow/reader.h"

struct copy_writer {
    struct writer base;
    struct sink_output output;
    const struct arrow_plugin *plugin;
    struct arrow_writer *writer; /* It is NULL until the first batch has come. */
    char *name;
    uint64_t rows;
};

static bool append_to_buffer(void *buffer, const void *bytes, size_t size)
{
    buffer_append(buffer, bytes, size);
    return !((struct buffer *)buffer)->failed;
}

void pack_arrow_rows(const struct table *table, const struct selection *selection,
                     struct buffer *out)
{
    const struct row_batch *batch = table->priv;
    struct buffer runs = {0};
    uint64_t kept = 0;
    for (size_t first = selection->first, end; first < selection->end; first = end + 1) {
        for (end = first; end < selection->end && selection_keeps(selection, end);)
            end++;
        buffer_append(&runs, (size_t[]){first, end - first}, end > first ? sizeof(size_t[2]) : 0);
        kept += end - first;
    }
    pack_named_files(table, selection, out);
    buffer_append(out, &kept, sizeof kept);
    /* A shuffle first packs no rows of a batch, and then each row by itself. */
    const bool with_dictionaries =
        selection->first == 0 && (selection->end == 0 || selection->end == table->count);
    struct arrow_problem problem;
    out->failed |= runs.failed ||
                   (table->count > 0 &&
                    !batch->group->plugin->pack(
                        batch->rows, BUFFER_ITEMS(&runs, size_t), BUFFER_COUNT(&runs, size_t[2]),
                        with_dictionaries, (struct arrow_output){append_to_buffer, out}, &problem));
    buffer_free(&runs);
}

static bool start(struct copy_writer *writer, const struct arrow_reader *reader, const char *name,
                  struct error *err)
{
    struct arrow_problem problem;
    writer->plugin = reader->plugin;
    writer->name = strdup(name);
    if (!(writer->name || fail_memory(err)) ||
        !writer->output.sink->begin(writer->output.sink, name, true, err))
        return false;
    writer->writer = writer->plugin->open_copy(
        reader->file, (struct arrow_output){write_output, &writer->output}, &problem);
    return writer->writer || fail_to_encode(&writer->output, &problem, err);
}

static bool add(struct writer *base, const struct reader *source, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct copy_writer *writer = (struct copy_writer *)base;
    const struct arrow_reader *reader = (const struct arrow_reader *)source;
    const struct buffer rest = take_named_files(writer->output.sink, packed);
    const uint64_t rows = load_le64(rest.data);
    struct arrow_problem problem;
    if (!writer->writer && !start(writer, reader, name, err))
        return false;
    if (!writer->plugin->accepts(writer->writer, reader->file))
        return fail(
            err,
            "%s cannot be joined to %s, as their columns differ; clean to a folder, or use convert",
            name, writer->name);
    writer->rows += rows;
    return rest.size == sizeof rows ||
           writer->plugin->write_packed(writer->writer, rest.data + sizeof rows,
                                        rest.size - sizeof rows, reader->dataset->keeps_order,
                                        &problem) ||
           fail_to_encode(&writer->output, &problem, err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct copy_writer *writer = (struct copy_writer *)base;
    struct arrow_problem problem;
    if (!writer->writer)
        return true;
    return note_written_rows(writer->output.sink, writer->name, writer->rows, err) &&
           (writer->plugin->finish(writer->writer, &problem) ||
            fail_to_encode(&writer->output, &problem, err));
}

static void close_writer(struct writer *base)
{
    struct copy_writer *writer = (struct copy_writer *)base;
    if (writer->writer)
        writer->plugin->close_writer(writer->writer);
    free(writer->name);
    free(writer);
}

struct writer *open_arrow_writer(struct sink *sink)
{
    struct copy_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct copy_writer){{add, finish, close_writer}, .output.sink = sink};
    return writer ? &writer->base : NULL;
}
