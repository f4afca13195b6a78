#include "formats/writer.h"

#include <stdlib.h>

struct plain_writer {
    struct writer base;
    struct outlet *outlet;
    const struct format *format; /* NULL until the file is begun. */
};

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct plain_writer *writer = (struct plain_writer *)base;
    struct outlet *outlet = writer->outlet;
    if (!writer->format &&
        !(outlet->begin(outlet, name, true, err) &&
          outlet->write(outlet, reader->preamble.data, reader->preamble.size, err)))
        return false;
    writer->format = reader->format;
    return outlet->write(outlet, packed->data, packed->size, err);
}

static bool finish(struct writer *base, struct error *err)
{
    static const uint8_t zeros[MOST_FINAL_ZEROS];
    const struct plain_writer *writer = (struct plain_writer *)base;
    return writer->outlet->write(writer->outlet, zeros, writer->format->write->final_zeros, err);
}

static void close_writer(struct writer *writer)
{
    free(writer);
}

struct writer *plain_writer_open(struct outlet *outlet)
{
    struct plain_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct plain_writer){{add, finish, close_writer}, outlet, NULL};
    return writer ? &writer->base : NULL;
}
