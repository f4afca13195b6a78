#include "formats/writer.h"

#include <stdlib.h>

struct plain_writer {
    struct writer base;
    struct sink *sink;
    const struct format *format; /* NULL until the file has been started. */
};

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct plain_writer *writer = (struct plain_writer *)base;
    struct sink *sink = writer->sink;
    if (!writer->format && !(sink->begin(sink, name, true, err) &&
                             sink->write(sink, reader->preamble.data, reader->preamble.size, err)))
        return false;
    writer->format = reader->format;
    return sink->write(sink, packed->data, packed->size, err);
}

static bool finish(struct writer *base, struct error *err)
{
    static const uint8_t zeros[MAX_FINAL_ZEROS];
    const struct plain_writer *writer = (struct plain_writer *)base;
    return writer->sink->write(writer->sink, zeros, writer->format->write->final_zeros, err);
}

static void close_writer(struct writer *writer)
{
    free(writer);
}

struct writer *plain_writer_open(struct sink *sink)
{
    struct plain_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct plain_writer){{add, finish, close_writer}, sink, NULL};
    return writer ? &writer->base : NULL;
}
