/* Copies Leela Zero's records, or a whole gzip that has lost none. It refuses to mix text and
 * binary records in one file. */
#include <libdeflate.h>

#include "formats/go/leelazero_chunk.h"

struct chunk_writer {
    struct writer base;
    struct sink *sink;
    char *name;                    /* NULL until the first batch has come. */
    const char *first_input;       /* The `name` of its reader, which is only compared. */
    const struct leela_form *form; /* The form of that reader. */
    /* The file is not begun while the records are the first bytes of a gzip that may be copied. */
    bool is_begun;
    struct excerpt unchanged, original;
};

/* If the records keep their order, their origin comes before them. */
void pack_leela_records(const struct table *table, const struct selection *selection,
                        struct buffer *out)
{
    if (table->dataset->keeps_order && table->count > 0) {
        struct leela_origin origin = ((const struct chunk_batch *)table->priv)->origin;
        origin.is_whole &= selection_keeps_all(selection);
        origin.crc = libdeflate_crc32(0, table->stored.data, table->stored.size);
        buffer_append(out, &origin, sizeof origin);
    }
    selection_copy(selection, out);
}

static bool begin_compressing(struct chunk_writer *writer, struct error *err)
{
    writer->is_begun = true;
    return writer->sink->begin(writer->sink, writer->name, true, err) &&
           excerpt_send(&writer->unchanged, writer->name, write_to_sink, writer->sink, err);
}

static bool start(struct chunk_writer *writer, const struct chunk_reader *reader, const char *name,
                  struct error *err)
{
    writer->name = strdup(name);
    writer->first_input = reader->name;
    writer->form = reader->form;
    writer->unchanged = reader->excerpt;
    if (!writer->name)
        return fail_memory(err);
    return (reader->excerpt.is_gzip && sink_codec(writer->sink, name) == &gzip_codec) ||
           begin_compressing(writer, err);
}

static bool add(struct writer *base, const struct reader *source, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct chunk_writer *writer = (struct chunk_writer *)base;
    const struct chunk_reader *reader = (const struct chunk_reader *)source;
    if (!writer->name && !start(writer, reader, name, err))
        return false;
    if (writer->form != reader->form)
        return fail(err,
                    "%s is a %s chunk, and cannot follow %s ones in one file; clean to a folder",
                    name, reader->form->name, writer->form->name);
    struct leela_origin origin = {0};
    struct span records = span_of(packed->data, packed->size);
    if (reader->dataset->keeps_order) {
        memcpy(&origin, records.at, sizeof origin);
        records.at += sizeof origin;
    }
    if (!writer->is_begun && origin.is_whole && reader->name == writer->first_input &&
        origin.offset == writer->unchanged.size) {
        excerpt_extend(&writer->unchanged, span_size(records), origin.crc);
        writer->original = origin.original;
        return true;
    }
    return (writer->is_begun || begin_compressing(writer, err)) &&
           writer->sink->write(writer->sink, records.at, span_size(records), err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct chunk_writer *writer = (struct chunk_writer *)base;
    if (writer->is_begun || !writer->name)
        return true;
    if (!writer->original.exists)
        return begin_compressing(writer, err);
    return writer->sink->begin(writer->sink, writer->name, false, err) &&
           excerpt_send(&writer->original, writer->name, write_to_sink, writer->sink, err);
}

static void close_writer(struct writer *base)
{
    free(((struct chunk_writer *)base)->name);
    free(base);
}

struct writer *open_leela_writer(struct sink *sink)
{
    struct chunk_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct chunk_writer){.base = {add, finish, close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
