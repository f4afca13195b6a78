#include "formats/arrays/npy/writer.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

/* Starts a packed batch. `count` rows of each of the group's arrays follow. */
struct pack_header {
    uint64_t first_row; /* Where the batch starts in the input. */
    size_t count;
    uint32_t group;
    bool is_whole; /* The batch has lost no row. */
};

/* Tells whether a worker puts the CRC-32 of the array's rows after them. */
static bool packs_crc(const struct column_reader *reader, const struct array *array)
{
    return reader->dataset->keeps_order &&
           (reader->base.format->traits.is_archive || array->excerpt.exists);
}

void pack_rows(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct column_batch *priv = table->priv;
    struct pack_header header = {.first_row = table->first_record,
                                 .count = table->is_extra_array ? table->count : 0,
                                 .group = (uint32_t)(priv->group - group_at(priv->reader, 0))};
    for (size_t i = selection->first; i < selection->end; i++)
        header.count += selection_keeps(selection, i);
    header.is_whole = header.count == table->count;
    buffer_append(out, &header, sizeof header);
    for (size_t i = 0; i < group_size(priv->group); i++) {
        const struct array *array = array_at(priv->reader, group_array_index(priv->group, i));
        const size_t start = out->size;
        struct selection rows = *selection;
        rows.records = (struct records){
            .bytes = priv->rows[i], .count = table->count, .size = array->row_size};
        if (table->is_extra_array)
            buffer_append(out, priv->rows[i], table->count * rows.records.size);
        else
            selection_copy(&rows, out);
        if (packs_crc(priv->reader, array) && !out->failed) {
            const uint32_t crc = libdeflate_crc32(0, out->data + start, out->size - start);
            buffer_append(out, &crc, sizeof crc);
        }
    }
}

static bool describe_arrays(struct column_writer *writer, const struct column_reader *reader,
                            const char *name)
{
    writer->name = strdup(name);
    writer->first_input = reader->name;
    writer->is_zip = reader->base.format->traits.is_archive;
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
                               .place = {.size = array->place.size,
                                         .packing = array->place.packing,
                                         .crc = array->place.crc}};
        copy_name(copy->name, array->name);
        has_memory = !copy->type == !array->type && !copy->file == !array->file;
    }
    return has_memory;
}

/* A header may state any size, so no more is expected of an array than its file can hold. That does
 * not matter for an array that has a file to itself, whose `place` is empty. */
static bool start(struct column_writer *writer, const struct column_reader *reader,
                  const char *name, struct error *err)
{
    if (!describe_arrays(writer, reader, name))
        return fail_memory(err);
    for (size_t i = 0; i < writer->count; i++) {
        const struct array *array = array_at(reader, i);
        struct kept_array *kept = &writer->arrays[i];
        const struct codec *codec = sink_codec(writer->sink, array->file ? array->file : name);
        kept->size = min_u64(array->rows * array->row_size, array->place.size);
        kept->unchanged = array->excerpt;
        kept->is_unchanged = reader->dataset->keeps_order && array->excerpt.exists &&
                             (writer->is_zip || codec == &gzip_codec);
    }
    if (reader->dataset->keeps_order && !plan_places(writer, err))
        return false;
    for (size_t i = 0; i < writer->count; i++)
        writer->arrays[i].size = 0;
    for (size_t i = 0; i < group_count(reader); i++) {
        const struct array_group *group = group_at(reader, i);
        for (size_t j = 0; !group->is_extra_array && j < group_size(group); j++)
            writer->arrays[group_array_index(group, j)].array.shape.dims[0] = 0;
    }
    return true;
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
        kept->is_started && header->first_row == 0 && (group->is_extra_array || shape.rank == 0);
    /* A member's name may come with or without .npy. */
    const bool is_same = texts_agree(array->file, kept->array.file) ||
                         (group->schema.known_schema && texts_agree(array->name, kept->array.name));
    return is_same && !is_repeated && shape_equal(&shape, &kept->array.shape) &&
           texts_agree(array->type, kept->array.type);
}

/* Takes one array's rows of a packed batch. Returns where the next array's start, or NULL. */
static const uint8_t *add_rows(struct column_writer *writer, struct kept_array *kept,
                               const struct column_reader *reader, const struct array *array,
                               const struct pack_header *header, const uint8_t *rows,
                               struct error *err)
{
    const size_t size = header->count * array->row_size;
    const bool has_crc = packs_crc(reader, array);
    const uint32_t crc = has_crc ? load_le32(rows + size) : 0;
    if (writer->is_zip && !is_deflated(kept))
        kept->crc = has_crc ? (uint32_t)crc32_combine(kept->crc, crc, (z_off_t)size)
                            : libdeflate_crc32(kept->crc, rows, size);
    kept->is_unchanged &=
        reader->name == writer->first_input && header->is_whole && header->first_row == kept->rows;
    kept->rows += header->count;
    kept->size += size;
    kept->original =
        kept->is_unchanged && kept->rows == array->rows ? array->original : (struct excerpt){0};
    if (kept->is_unchanged)
        excerpt_extend(&kept->unchanged, size, crc);
    else if (!keep_rows(writer, kept, rows, size, err))
        return NULL;
    return rows + size + (has_crc ? sizeof crc : 0);
}

static bool add(struct writer *base, const struct reader *source, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct column_writer *writer = (struct column_writer *)base;
    const struct column_reader *reader = (const struct column_reader *)source;
    if (!writer->name && !start(writer, reader, name, err))
        return false;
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
        rows = add_rows(writer, kept, reader, array, &header, rows, err);
        if (!rows)
            return false;
        kept->array.shape.dims[0] += group->is_extra_array ? 0 : header.count;
        kept->is_started |= header.count > 0 || group->is_extra_array;
    }
    return true;
}

static bool finish(struct writer *base, struct error *err)
{
    return write_files((struct column_writer *)base, err);
}

static void close_writer(struct writer *base)
{
    struct column_writer *writer = (struct column_writer *)base;
    for (size_t i = 0; i < writer->count; i++) {
        array_free(&writer->arrays[i].array);
        buffer_free(&writer->arrays[i].ranges);
        buffer_free(&writer->arrays[i].pending);
    }
    free(writer->arrays);
    free(writer->name);
    json_decref(writer->metadata);
    spool_close(&writer->spool);
    spool_close(&writer->old_file);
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
                                         .spool.folder = sink->scratch_folder,
                                         .old_file.folder = sink->scratch_folder};
    return writer ? &writer->base : NULL;
}
