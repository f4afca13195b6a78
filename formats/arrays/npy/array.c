#include "formats/arrays/npy/array.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"

#define MAX_ARRAY (UINT64_C(1) << 62)

bool array_measure(struct array *array, struct damage *damage)
{
    struct shape row = array->shape;
    row.dims[0] = array->item_size;
    row.rank += row.rank == 0;
    array->rows = array->shape.rank ? array->shape.dims[0] : 1;
    array->row_size = shape_elements(&row);
    array->is_fortran &= array->rows > 1 && array->row_size > array->item_size;
    if (array->row_size > MAX_RECORD)
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the header gives the shape %s, and a record may have at most 1 GiB",
                   shape_text(&array->shape).text);
    else if (array->rows > MAX_ARRAY / max_u64(array->row_size, 1))
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the header gives the shape %s, which is too large for any disk",
                   shape_text(&array->shape).text);
    else
        return true;
    return false;
}

void array_set_dtype(struct array *array, enum dtype dtype, bool is_big_endian)
{
    array->item_size = dtype_size(dtype);
    const struct item_part part = {
        .dtype = dtype, .is_big_endian = is_big_endian, .size = array->item_size};
    buffer_append(&array->parts, &part, sizeof part);
}

void array_attach(struct array *array, struct stream *stream)
{
    array->stream = stream;
    array->is_plain = stream_is_plain_file(stream);
    array->fd = stream->source.fd;
    array->file_start = stream->source.start;
    array->file_size = stream->source.size;
}

static bool move_to_spool(struct array *array, struct spool *spool, struct damage *damage,
                          struct error *err)
{
    struct place place;
    if (!spool_stream(spool, array->stream, &place, damage, err))
        return false;
    array->is_plain = true;
    array->fd = spool->fd;
    array->file_start = place.start;
    array->file_size = place.size;
    return true;
}

bool array_prepare(struct array *array, struct spool *spool, const atomic_bool *cancelled,
                   struct damage *damage, struct error *err)
{
    if (!array->is_plain && !array->stream) {
        struct stream *stream = stream_open(&array->place, cancelled);
        if (!stream)
            return fail_errno(err, "cannot open %s", array->name);
        array_attach(array, stream);
        stream_peek(stream, array->data_start);
    }
    return array->is_plain || !array->is_fortran || move_to_spool(array, spool, damage, err);
}

bool array_open_again(struct array *array, struct spool *spool, struct stream **stream,
                      struct damage *damage, struct error *err)
{
    if (array->is_plain)
        return true;
    const struct source *source = &array->stream->source;
    if (source->is_pipe || !(source->place.path || source->place.is_part))
        return move_to_spool(array, spool, damage, err);
    *stream = stream_open(&source->place, source->cancelled);
    if (!*stream)
        return fail_errno(err, "cannot open %s", array->name);
    if (array->stream->members)
        stream_decompress(*stream, members_codec(array->stream->members));
    stream_peek(*stream, array->data_start);
    stream_skip(*stream, min_u64(array->data_start, (*stream)->ahead.size));
    return true;
}

/* Guards against a false header: a large row is allocated only if the stream has part of it. */
static bool stream_has_row_start(const struct array *array)
{
    for (size_t size = 2 * MIB; size < array->row_size / 8; size *= 2) {
        stream_peek(array->stream, size);
        if (array->stream->ahead.size < size)
            return false;
    }
    return true;
}

uint64_t array_whole_rows(const struct array *array)
{
    if (array->store)
        return array->store->describe_end || array->store->whole_rows ? array->store->whole_rows
                                                                      : array->rows;
    if (!array->is_plain)
        return stream_has_row_start(array) ? array->rows : 0;
    const uint64_t size = array->file_size - min_u64(array->file_size, array->data_start);
    if (size >= array->rows * array->row_size)
        return array->rows;
    /* In Fortran order, the last element of every row is in the array's last column. */
    const uint64_t before_last = array->rows * (array->row_size - array->item_size);
    return !array->is_fortran   ? size / array->row_size
           : size > before_last ? (size - before_last) / array->item_size
                                : 0;
}

bool array_read(const struct array *array, uint64_t first, size_t count, uint8_t *out)
{
    const size_t size = count * array->row_size;
    if (array->store)
        return array->store->read(array, first, count, out, NULL);
    if (array->memory) {
        array_read_memory(array, first, count, out);
        return true;
    }
    if (array->is_fortran && size > 0)
        return array_read_transposed(array, first, count, out);
    return read_at(array->fd, out, size,
                   array->file_start + array->data_start + first * array->row_size) == size;
}

void array_free(struct array *array)
{
    buffer_free(&array->parts);
    free(array->type);
    free(array->file);
    stream_close(array->stream);
    *array = (struct array){0};
}
