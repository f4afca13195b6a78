/* Reads a label array ahead of its records, until its counts settle the role of its field. */
#include <errno.h>

#include "formats/arrays/npy/reader.h"
#include "formats/arrays/schema/role_names.h"

#define CHUNK_SIZE (128 * KIB)

static bool is_settled(const struct column_reader *reader, const struct array *array,
                       const struct field *field, const uint64_t counts[LABEL_COUNTS])
{
    return label_role_is_settled(field, counts, array->rows - counts[LABEL_RECORDS],
                                 reader->dataset->options);
}

/* Counts the rows up to the first damage, which is reported when the records are read. They come
 * from `stream` unless that is NULL. */
static bool count_array(const struct column_reader *reader, const struct column_source *source,
                        const struct field *field, struct stream *stream,
                        uint64_t counts[LABEL_COUNTS], struct error *err)
{
    const struct array *array = array_at(reader, source->array);
    const uint64_t whole = array_whole_rows(array);
    struct arena arena = {0};
    bool ok = true;
    for (bool has_more = true; ok && has_more && counts[LABEL_RECORDS] < whole &&
                               !is_settled(reader, array, field, counts) &&
                               !atomic_load(reader->dataset->cancelled);) {
        /* In Fortran order, each chunk costs a read for each element of a row. */
        const size_t step = array->is_fortran ? 32 * CHUNK_SIZE : CHUNK_SIZE;
        const size_t wanted =
            min_u64(whole - counts[LABEL_RECORDS], max_u64(step / array->row_size, 1));
        arena_reset(&arena);
        uint8_t *rows = arena_allocate(&arena, wanted * array->row_size);
        size_t count = 0;
        if (rows && stream)
            count = stream_read(stream, rows, wanted * array->row_size) / array->row_size;
        else if (rows && array_read(array, counts[LABEL_RECORDS], wanted, rows))
            count = wanted;
        else if (rows && is_process_failure(errno))
            ok = fail_errno(err, "cannot read");
        struct column column = {0};
        ok = ok &&
             ((rows && decode_column_source(array, source, field, rows, count, &arena, &column)) ||
              fail_memory(err));
        const struct numbers values = {field->dtype, column.values,
                                       count * shape_elements(&field->shape)};
        if (ok)
            count_label_column(counts, values, &field->shape);
        has_more = count == wanted &&
                   !(stream && is_bomb(stream->offset, source_stored_position(&stream->source)));
    }
    arena_free(&arena);
    return ok && (!stream || stream_is_usable(stream, err));
}

bool count_label_array(struct column_reader *reader, const struct column_source *source,
                       const struct field *field, uint64_t counts[LABEL_COUNTS], struct error *err)
{
    struct array *array = array_at(reader, source->array);
    if (is_settled(reader, array, field, counts))
        return true;
    struct damage damage = {0};
    struct stream *stream = NULL;
    if (!array_prepare(array, &reader->spool, reader->dataset->cancelled, &damage, err) ||
        !array_open_again(array, &reader->spool, &stream, &damage, err))
        return false;
    if (damage.records)
        add_whole_finding(&reader->base.notices, damage.rule, "%s: %s", array->name,
                          damage.message);
    const bool ok = count_array(reader, source, field, stream, counts, err);
    stream_close(stream);
    return ok;
}
