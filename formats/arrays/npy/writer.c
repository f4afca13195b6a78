#include "formats/arrays/npy/writer.h"

#include <stdlib.h>

#define POURED_SIZE MIB

/* Each of the bank's arrays follows, with that many rows. */
struct parcel {
    size_t bank;
    size_t count;
    bool is_first;
};

struct piece {
    uint64_t start, size;
};

void pack_rows(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct column_batch *detail = table->detail;
    struct parcel parcel = {
        (size_t)(detail->bank - BUFFER_ITEMS(&detail->reader->banks, struct bank)),
        table->is_aside ? table->count : 0, table->first_record == 0};
    for (size_t i = selection->first; i < selection->end; i++)
        parcel.count += selection_keeps(selection, i);
    buffer_append(out, &parcel, sizeof parcel);
    for (size_t i = 0; i < bank_size(detail->bank); i++) {
        struct selection rows = *selection;
        rows.records = (struct records){
            .bytes = detail->rows[i],
            .count = table->count,
            .size = array_at(detail->reader, bank_index(detail->bank, i))->row_size};
        if (table->is_aside)
            buffer_append(out, detail->rows[i], table->count * rows.records.size);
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
    for (size_t i = 0; has_memory && i < BUFFER_COUNT(&reader->banks, struct bank); i++) {
        const struct bank *bank = &BUFFER_ITEMS(&reader->banks, struct bank)[i];
        for (size_t j = 0; !bank->is_aside && j < bank_size(bank); j++)
            writer->arrays[bank_index(bank, j)].array.shape.dims[0] = 0;
    }
    return has_memory;
}

static bool texts_agree(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool can_extend(const struct kept_array *kept, const struct array *array,
                       const struct bank *bank, const struct parcel *parcel)
{
    struct shape shape = array->shape;
    shape.dims[0] = kept->array.shape.dims[0];
    const bool is_repeated =
        kept->is_started && parcel->is_first && (bank->is_aside || shape.rank == 0);
    /* A member's name may come with or without .npy. */
    const bool is_same = texts_agree(array->file, kept->array.file) ||
                         (bank->schema.domain && texts_agree(array->name, kept->array.name));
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

/* Shuffled rows come one at a time. */
static bool keep_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
                      size_t size, struct error *err)
{
    if (kept->pending.size + size > POURED_SIZE / writer->count)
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
    struct parcel parcel;
    memcpy(&parcel, packed->data, sizeof parcel);
    const uint8_t *rows = packed->data + sizeof parcel;
    const struct bank *bank = &BUFFER_ITEMS(
        &reader->banks,
        struct bank)[min_u64(parcel.bank, BUFFER_COUNT(&reader->banks, struct bank) - 1)];
    for (size_t i = 0; i < bank_size(bank); i++) {
        const struct array *array = array_at(reader, bank_index(bank, i));
        struct kept_array *kept =
            array_count(reader) == writer->count ? &writer->arrays[bank_index(bank, i)] : NULL;
        if (!kept || !can_extend(kept, array, bank, &parcel))
            return fail(err,
                        "%s cannot be joined to %s, as their arrays differ or are not all records; "
                        "clean to a folder",
                        name, writer->name);
        const size_t size = parcel.count * array->row_size;
        if (!keep_rows(writer, kept, rows, size, err))
            return false;
        rows += size;
        kept->size += size;
        kept->array.shape.dims[0] += bank->is_aside ? 0 : parcel.count;
        kept->is_started |= parcel.count > 0 || bank->is_aside;
    }
    return true;
}

bool pour_rows(struct column_writer *writer, const struct kept_array *kept, byte_sink *sink,
               void *context, struct error *err)
{
    uint8_t *bytes = buffer_reuse(&writer->scratch, POURED_SIZE);
    bool going = bytes || fail_memory(err);
    for (size_t i = 0; going && i < BUFFER_COUNT(&kept->pieces, struct piece); i++) {
        const struct piece *piece = &BUFFER_ITEMS(&kept->pieces, struct piece)[i];
        for (uint64_t done = 0; going && done < piece->size; done += POURED_SIZE) {
            const size_t size = min_u64(POURED_SIZE, piece->size - done);
            going = spool_read(&writer->spool, piece->start + done, bytes, size, err) &&
                    sink(context, bytes, size, err);
        }
    }
    return going;
}

bool write_to_outlet(void *outlet, const void *bytes, size_t size, struct error *err)
{
    return ((struct outlet *)outlet)->write(outlet, bytes, size, err);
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

struct writer *column_writer_open(struct outlet *outlet,
                                  bool (*emit)(struct column_writer *writer, struct error *err))
{
    struct column_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct column_writer){
            {add, finish, close_writer}, outlet, emit, .spool.folder = outlet->scratch_folder};
    return writer ? &writer->base : NULL;
}
