#include "formats/arrays/webdataset/webdataset.h"

#include <stdlib.h>

struct sample_writer {
    struct writer base;
    struct writer *plain;
    struct buffer last_key;
};

/* The keys come first, as strings that end with an empty one. */
void pack_samples(const struct table *table, const struct selection *selection, struct buffer *out)
{
    for (size_t i = selection->first; i < selection->end; i++) {
        struct framed record = framed_in_table(table, i);
        struct sample_member first;
        if (selection_keeps(selection, i) && take_member(&record, &first)) {
            buffer_append(out, first.name, key_length(first.name));
            buffer_append(out, ".", sizeof ".");
        }
    }
    buffer_append(out, "", 1);
    selection_copy(selection, out);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct sample_writer *writer = (struct sample_writer *)base;
    const char *key = (const char *)packed->data;
    for (; *key; key += strlen(key) + 1) {
        if (strcmp(key, buffer_text(&writer->last_key)) == 0)
            return fail(err,
                        "%s: two samples with the key \"%.*s\" would become adjacent and merge; "
                        "give them keys of their own, clean to a folder, or use convert",
                        name, (int)strlen(key) - 1, key);
        writer->last_key.size = 0;
        buffer_print(&writer->last_key, key);
    }
    const size_t start = (size_t)((const uint8_t *)key + 1 - packed->data);
    const struct buffer members = {.data = packed->data + start, .size = packed->size - start};
    return (!writer->last_key.failed || fail_memory(err)) &&
           writer->plain->add(writer->plain, reader, name, &members, err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct writer *plain = ((struct sample_writer *)base)->plain;
    return plain->finish(plain, err);
}

static void close_writer(struct writer *base)
{
    struct sample_writer *writer = (struct sample_writer *)base;
    writer->plain->close(writer->plain);
    buffer_free(&writer->last_key);
    free(writer);
}

struct writer *sample_writer_open(struct sink *sink)
{
    struct sample_writer *writer = malloc(sizeof *writer);
    struct writer *plain = writer ? plain_writer_open(sink) : NULL;
    if (!plain) {
        free(writer);
        return NULL;
    }
    *writer = (struct sample_writer){{add, finish, close_writer}, .plain = plain};
    return &writer->base;
}
