#include "formats/arrays/npy/writer.h"

#include <stdlib.h>

#define COPY_SIZE MIB

/* Starts a packed batch. `count` rows of each of the group's arrays follow. */
struct pack_header {
    size_t group;
    size_t count;
    bool is_first;
};

struct piece {
    uint64_t start, size;
};

void pack_rows(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct column_batch *priv = table->priv;
    struct pack_header header = {(size_t)(priv->group - group_at(priv->reader, 0)),
                                 table->is_extra_array ? table->count : 0,
                                 table->first_record == 0};
    for (size_t i = selection->first; i < selection->end; i++)
        header.count += selection_keeps(selection, i);
    buffer_append(out, &header, sizeof header);
    for (size_t i = 0; i < group_size(priv->group); i++) {
        struct selection rows = *selection;
        rows.records = (struct records){
            .bytes = priv->rows[i],
            .count = table->count,
            .size = array_at(priv->reader, group_array_index(priv->group, i))->row_size};
        if (table->is_extra_array)
            buffer_append(out, priv->rows[i], table->count * rows.records.size);
        else
            selection_copy(&rows, out);
    }
}

static bool describe_arrays(struct column_writer *writer, const struct column_reader *reader,
                            const char *name)
{
    writer->name = strdup(name);
    writer->metadata = json_incref(reader->metadata);
    writer->arrays = calloc(array_count(reader), sizeof *writer->arrays);
    bool has_memory = writer->name && writer->arrays;
    for (; has_memory && writer->count < array_count(reader); writer->count++) {
        const struct array *array = array_at(reader, writer->count);
        struct array *copy = &writer->arrays[writer->count].array;
        *copy = (struct array){.shape = array->shape,
                               .type = array->type ? strdup(array->type) : NULL,
                               .type_is_utf8 = array->type_is_utf8,
                               .file = array->file ? strdup(array->file) : NULL,
                               .place.packing = array->place.packing};
        copy_name(copy->name, array->name);
        has_memory = !copy->type == !array->type && !copy->file == !array->file;
    }
    for (size_t i = 0; has_memory && i < group_count(reader); i++) {
        const struct array_group *group = group_at(reader, i);
        for (size_t j = 0; !group->is_extra_array && j < group_size(group); j++)
            writer->arrays[group_array_index(group, j)].array.shape.dims[0] = 0;
    }
    return has_memory;
}

static bool texts_agree(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool can_extend(const struct kept_array *kept, const struct array *array,
                       const struct array_group *group, const struct pack_header *header)
{
    struct shape shape = array->shape;
    shape.dims[0] = kept->array.shape.dims[0];
    const bool is_repeated =
        kept->is_started && header->is_first && (group->is_extra_array || shape.rank == 0);
    /* A member's name may come with or without .npy. */
    const bool is_same = texts_agree(array->file, kept->array.file) ||
                         (group->schema.known_schema && texts_agree(array->name, kept->array.name));
    return is_same && !is_repeated && shape_equal(&shape, &kept->array.shape) &&
           texts_agree(array->type, kept->array.type);
}

static bool spool_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
                       size_t size, struct error *err)
{
    const struct piece piece = {writer->spool.size, size};
    struct piece *last =
        kept->pieces.size ? (struct piece *)(kept->pieces.data + kept->pieces.size) - 1 : NULL;
    if (size == 0)
        return true;
    if (last && last->start + last->size == piece.start)
        last->size += size;
    else
        buffer_append(&kept->pieces, &piece, sizeof piece);
    return (!kept->pieces.failed || fail_memory(err)) &&
           spool_append(&writer->spool, rows, size, err);
}

static bool spool_pending(struct column_writer *writer, struct kept_array *kept, struct error *err)
{
    const size_t size = kept->pending.size;
    kept->pending.size = 0;
    return spool_rows(writer, kept, kept->pending.data, size, err);
}

/* Buffers small writes, because shuffled rows arrive one at a time. */
static bool keep_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
                      size_t size, struct error *err)
{
    if (kept->pending.size + size > COPY_SIZE / writer->count)
        return spool_pending(writer, kept, err) && spool_rows(writer, kept, rows, size, err);
    buffer_append(&kept->pending, rows, size);
    return !kept->pending.failed || fail_memory(err);
}

static bool add(struct writer *base, const struct reader *source, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct column_writer *writer = (struct column_writer *)base;
    const struct column_reader *reader = (const struct column_reader *)source;
    if (!writer->name && !describe_arrays(writer, reader, name))
        return fail_memory(err);
    struct pack_header header;
    memcpy(&header, packed->data, sizeof header);
    const uint8_t *rows = packed->data + sizeof header;
    const struct array_group *group =
        group_at(reader, min_u64(header.group, group_count(reader) - 1));
    for (size_t i = 0; i < group_size(group); i++) {
        const struct array *array = array_at(reader, group_array_index(group, i));
        struct kept_array *kept = array_count(reader) == writer->count
                                      ? &writer->arrays[group_array_index(group, i)]
                                      : NULL;
        if (!kept || !can_extend(kept, array, group, &header))
            return fail(err,
                        "%s cannot be joined to %s, as their arrays differ or are not all records; "
                        "clean to a folder",
                        name, writer->name);
        const size_t size = header.count * array->row_size;
        if (!keep_rows(writer, kept, rows, size, err))
            return false;
        rows += size;
        kept->size += size;
        kept->array.shape.dims[0] += group->is_extra_array ? 0 : header.count;
        kept->is_started |= header.count > 0 || group->is_extra_array;
    }
    return true;
}

bool write_kept_rows(struct column_writer *writer, const struct kept_array *kept, byte_sink *sink,
                     void *context, struct error *err)
{
    uint8_t *bytes = buffer_reuse(&writer->scratch, COPY_SIZE);
    bool ok = bytes || fail_memory(err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&kept->pieces, struct piece); i++) {
        const struct piece *piece = &BUFFER_ITEMS(&kept->pieces, struct piece)[i];
        for (uint64_t done = 0; ok && done < piece->size; done += COPY_SIZE) {
            const size_t size = min_u64(COPY_SIZE, piece->size - done);
            ok = spool_read(&writer->spool, piece->start + done, bytes, size, err) &&
                 sink(context, bytes, size, err);
        }
    }
    return ok;
}

bool write_to_sink(void *sink, const void *bytes, size_t size, struct error *err)
{
    return ((struct sink *)sink)->write(sink, bytes, size, err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct column_writer *writer = (struct column_writer *)base;
    for (size_t i = 0; i < writer->count; i++) {
        if (!spool_pending(writer, &writer->arrays[i], err))
            return false;
    }
    return writer->emit(writer, err);
}

static void close_writer(struct writer *base)
{
    struct column_writer *writer = (struct column_writer *)base;
    for (size_t i = 0; i < writer->count; i++) {
        array_free(&writer->arrays[i].array);
        buffer_free(&writer->arrays[i].pieces);
        buffer_free(&writer->arrays[i].pending);
    }
    free(writer->arrays);
    free(writer->name);
    json_decref(writer->metadata);
    spool_close(&writer->spool);
    buffer_free(&writer->scratch);
    free(writer);
}

struct writer *column_writer_open(struct sink *sink,
                                  bool (*emit)(struct column_writer *writer, struct error *err))
{
    struct column_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct column_writer){.base = {add, finish, close_writer},
                                         .sink = sink,
                                         .emit = emit,
                                         .spool.folder = sink->scratch_folder};
    return writer ? &writer->base : NULL;
}
