#include "formats/arrays/npy/reader.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/family.h"

#define SKIP_CHUNK_SIZE (16 * KIB)

enum {
    MAX_ARRAYS = 4096,
    /* In Fortran order a batch costs a read for each element of a row, so it holds more rows. */
    FORTRAN_FACTOR = 16,
    MAX_SLAB_GROWTH = 32, /* A batch grows by up to this factor to hold whole chunks. */
};

static bool is_needed(const struct column_reader *reader, const struct array_group *group,
                      size_t array)
{
    const struct dataset *dataset = reader->dataset;
    for (size_t i = 0;
         in_prescan(dataset) && !group->is_extra_array && i < field_count(&group->schema); i++) {
        if (column_source_at(group, i)->array == array &&
            prescan_needs_field(dataset, field_at(&group->schema, i)))
            return true;
    }
    return !in_prescan(dataset);
}

static void describe_truncation(const struct array *array, uint64_t rows, uint64_t torn_size,
                                struct damage *damage)
{
    damage_set(damage, RULE_TRUNCATED, torn_size,
               "\"%s\" ends after %s of the %s records that its header announces", array->name,
               grouped(rows).text, grouped(array->rows).text);
}

static bool enter_group(struct column_reader *reader, const struct array_group *group,
                        struct error *err)
{
    uint64_t row_size = 0;
    reader->next_row = 0;
    reader->end_row = group->rows;
    reader->ending = (struct damage){0};
    for (size_t i = 0; i < group_size(group); i++) {
        struct array *array = array_at(reader, group_array_index(group, i));
        struct damage damage = {0};
        if (!is_needed(reader, group, group_array_index(group, i)))
            continue;
        if (!array_prepare(array, &reader->spool, reader->dataset->cancelled, &damage, err))
            return false;
        row_size += array->row_size;
        const uint64_t whole = array_whole_rows(array);
        if (!array->is_plain)
            stream_skip(array->stream, min_u64(array->data_start, array->stream->ahead.size));
        if (whole < reader->end_row && array->store)
            array->store->describe_end(array, &damage);
        if (whole < reader->end_row && !damage.records)
            describe_truncation(
                array, whole,
                array->file_size -
                    min_u64(array->file_size, array->data_start + whole * array->row_size),
                &damage);
        if (damage.records && (whole < reader->end_row || !reader->ending.records))
            reader->ending = damage;
        reader->end_row = min_u64(reader->end_row, whole);
    }
    /* A header may claim any number of rows that have no bytes. */
    reader->end_row = row_size ? reader->end_row : 0;
    reader->is_in_group = true;
    return true;
}

/* If the stream ends early, reduces `*count` and ends the group. */
static bool read_stream(struct column_reader *reader, struct array *array, uint8_t *rows,
                        size_t *count, struct error *err)
{
    const size_t size = stream_read(array->stream, rows, *count * array->row_size);
    if (size == *count * array->row_size)
        return true;
    struct damage *damage = &reader->ending;
    *count = size / array->row_size;
    reader->end_row = reader->next_row + *count;
    if (stream_take_damage(array->stream, damage))
        stream_abandon(array->stream, damage);
    else
        describe_truncation(array, reader->end_row, size % array->row_size, damage);
    return stream_is_usable(array->stream, err);
}

/* Reports any bytes after the array. Reading a stream to its end also verifies its checksum. */
static bool read_rest(struct column_reader *reader, struct array *array, uint64_t rows_read,
                      struct error *err)
{
    const uint64_t end = array->data_start + array->rows * array->row_size;
    uint8_t head[sizeof NPY_MAGIC] = {0};
    uint64_t size = array->is_plain ? array->file_size - min_u64(array->file_size, end) : 0;
    if (array->is_plain && size > 0)
        read_at(array->fd, head, sizeof head, array->file_start + end);
    if (!array->is_plain && rows_read * array->row_size == array->rows * array->row_size) {
        uint8_t rest[SKIP_CHUNK_SIZE];
        size = stream_read(array->stream, head, sizeof head);
        for (size_t count = size; count > 0; size += count)
            count = stream_read(array->stream, rest, sizeof rest);
        if (!reader->ending.records && stream_take_damage(array->stream, &reader->ending))
            stream_abandon(array->stream, &reader->ending);
        if (!stream_is_usable(array->stream, err))
            return false;
        if (size == 0 && !reader->ending.records && array->excerpt.exists)
            array->original = original_of(array->stream);
    }
    if (size > 0 && array->ends_file && starts_npy(head, sizeof head))
        add_whole_finding(&reader->base.notices, RULE_APPENDED_DATA,
                          "another .npy file, of %s bytes or less, follows \"%s\"",
                          grouped(size).text, array->name);
    else if (size > 0 && array->ends_file)
        add_notice(&reader->base.notices, SCOPE_STRAY, RULE_TRAILING_DATA, NULL,
                   "%s byte%s follow%s \"%s\"", grouped(size).text, plural(size),
                   size == 1 ? "s" : "", array->name);
    return true;
}

static bool leave_group(struct column_reader *reader, const struct array_group *group,
                        struct batch *batch, struct error *err)
{
    for (size_t i = 0; i < group_size(group); i++) {
        struct array *array = array_at(reader, group_array_index(group, i));
        if (!in_prescan(reader->dataset) && !read_rest(reader, array, reader->end_row, err))
            return false;
        if (!array->is_plain) {
            stream_close(array->stream);
            array->stream = NULL;
        }
    }
    batch->damage = reader->ending;
    batch->damage.fails_dataset |= group->is_extra_array;
    reader->is_in_group = false;
    reader->next_group++;
    return true;
}

static size_t rows_per_batch(const struct column_reader *reader, const struct array_group *group)
{
    uint64_t size = 0, widest = 0, slab = 0, most = UINT64_MAX;
    for (size_t i = 0; i < group_size(group); i++) {
        const struct array *array = array_at(reader, group_array_index(group, i));
        size += array->is_fortran ? array->row_size / FORTRAN_FACTOR : array->row_size;
        if (array->store && array->store->max_rows)
            most = min_u64(most, array->store->max_rows);
        if (array->store && array->row_size > widest) {
            widest = array->row_size;
            slab = array->store->slab_rows;
        }
    }
    const uint64_t usual = table_capacity(reader->dataset, size);
    const bool takes_slabs = slab && slab <= MAX_SLAB_GROWTH * usual;
    return min_u64(takes_slabs ? max_u64(usual / slab, 1) * slab : usual, most);
}

static void place_batch(const struct column_reader *reader, const struct array_group *group,
                        size_t count, struct batch *batch)
{
    const struct array *first = array_at(reader, group_array_index(group, 0));
    const bool is_one_file = array_count(reader) == 1 && !reader->has_names && !first->is_fortran &&
                             !first->memory && !(first->store && first->store->is_shifted);
    batch->count = group->is_extra_array ? 0 : count;
    batch->first_record = group->is_extra_array ? 0 : reader->next_row;
    batch->offset =
        is_one_file ? first->data_start + reader->next_row * first->row_size : NO_OFFSET;
    batch->record_size = first->row_size;
    batch->split = reader->has_names && strcmp(group->split.text, reader->split.text) != 0
                       ? group->split.text
                       : NULL;
    for (size_t i = 0; i < group_size(group); i++) {
        const struct array *array = array_at(reader, group_array_index(group, i));
        const double share =
            array->stream && !array->is_plain ? stream_stored_ratio(array->stream) : 1;
        batch->stored_bytes +=
            (uint64_t)(array->store ? array->store->stored_row_size * (double)count
                                    : share * (double)(count * array->row_size));
    }
}

static bool claim_rows(struct column_reader *reader, const struct array_group *group,
                       struct batch *batch, struct error *err)
{
    struct table *table =
        table_begin(batch, reader->base.format, reader->dataset, &group->schema, group->split.text);
    struct column_batch *priv =
        table ? arena_zeros(&table->arena, sizeof *priv + group_size(group) * sizeof(uint8_t *))
              : NULL;
    uint32_t *crcs = priv ? arena_zeros(&table->arena, group_size(group) * sizeof *crcs) : NULL;
    if (!crcs)
        return fail_memory(err);
    *priv = (struct column_batch){reader, group, crcs};
    table->priv = priv;
    table->is_extra_array = group->is_extra_array;
    table->first_record = reader->next_row;
    size_t count = min_u64(rows_per_batch(reader, group), reader->end_row - reader->next_row);
    for (size_t i = 0; i < group_size(group); i++) {
        struct array *array = array_at(reader, group_array_index(group, i));
        if (!is_needed(reader, group, group_array_index(group, i)))
            continue;
        priv->rows[i] = (uint8_t *)array_rows_in_memory(array, reader->next_row);
        if (!priv->rows[i])
            priv->rows[i] = arena_allocate(&table->arena, count * array->row_size);
        if (!priv->rows[i])
            return fail_memory(err);
        if (!array->is_plain && !read_stream(reader, array, priv->rows[i], &count, err))
            return false;
    }
    place_batch(reader, group, count, batch);
    reader->next_row += count;
    return table_set_count(table, count) || fail_memory(err);
}

/* Forms the groups of a lazily opened container. Damage loses the whole container. */
static bool form_late(struct column_reader *reader, struct batch *batch, struct error *err)
{
    array_group_former *former = reader->former;
    const struct source *source = &reader->container->source;
    reader->former = NULL;
    if (!former(reader, &batch->damage, err))
        return false;
    if (batch->damage.records) {
        reader->next_group = group_count(reader);
        batch->stored_bytes = batch->damage.lost_bytes =
            source->part ? source->place.stored_size : max_u64(source->size, source->position);
        batch->damage.stored_bytes = (double)batch->stored_bytes;
    }
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct column_reader *reader = (struct column_reader *)base;
    if (reader->former && !form_late(reader, batch, err))
        return false;
    const size_t count = group_count(reader);
    const struct array_group *group =
        reader->next_group < count ? group_at(reader, reader->next_group) : NULL;
    if (group && !((reader->is_in_group || enter_group(reader, group, err)) &&
                   claim_rows(reader, group, batch, err) &&
                   (reader->next_row < reader->end_row || leave_group(reader, group, batch, err))))
        return false;
    batch->last = reader->next_group == count;
    return true;
}

static bool fill_column(struct table *table, const struct array *array, size_t field,
                        const uint8_t *rows)
{
    const struct array_group *group = ((const struct column_batch *)table->priv)->group;
    const struct column_source *source = column_source_at(group, field);
    if (part_at(array, source->part)->kind != PART_CELLS)
        return decode_column_source(array, source, field_at(&group->schema, field), rows,
                                    table->count, &table->arena, table_column(table, field));
    struct cell *cells = table_make_cells(table, field);
    if (cells)
        array->store->make_cells(array, rows, table, cells);
    return !table->arena.failed;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct column_reader *reader = (struct column_reader *)base;
    struct table *table = batch->is_decoded ? table_of(batch) : NULL;
    const struct column_batch *priv = table ? table->priv : NULL;
    for (size_t i = 0, field = 0; priv && i < group_size(priv->group); i++) {
        const struct array_group *group = priv->group;
        const struct array *array = array_at(reader, group_array_index(group, i));
        if (priv->rows[i] && array->is_plain && !array_rows_in_memory(array, 0) &&
            !(array->store ? array->store->read(array, table->first_record, table->count,
                                                priv->rows[i], table)
                           : array_read(array, table->first_record, table->count, priv->rows[i]))) {
            if (is_process_failure(errno))
                return fail_errno(err, "cannot read");
            describe_read_failure(&batch->damage, errno, batch->stored_bytes);
            batch->damage.fails_dataset = group->is_extra_array || base->add_up;
            batch->count = table->count = 0;
            batch->is_decoded = false;
            return true;
        }
        if (priv->rows[i] && array->adds_up_crc)
            priv->crcs[i] = libdeflate_crc32(0, priv->rows[i], table->count * array->row_size);
        for (; field < field_count(&group->schema) &&
               column_source_at(group, field)->array == group_array_index(group, i);
             field++) {
            if (priv->rows[i] && !fill_column(table, array, field, priv->rows[i]))
                return fail_memory(err);
        }
    }
    return true;
}

void add_up_crcs(struct reader *reader, struct batch *batch)
{
    const struct table *table = batch->is_decoded ? table_of(batch) : NULL;
    const struct column_batch *priv = table ? table->priv : NULL;
    ((struct column_reader *)reader)->has_missed_rows |= !priv;
    for (size_t i = 0; priv && i < group_size(priv->group); i++) {
        struct array *array = array_at(priv->reader, group_array_index(priv->group, i));
        if (!array->adds_up_crc || !priv->rows[i])
            continue;
        array->crc = (uint32_t)crc32_combine(array->crc, priv->crcs[i],
                                             (z_off_t)(table->count * array->row_size));
        if (table->first_record + table->count < array->rows || array->crc == array->place.crc ||
            priv->reader->has_missed_rows)
            continue;
        describe_member_fault(&batch->damage, CRC_FAULT, true, batch->damage.lost_bytes);
        batch->damage.offset = array->place.size;
        batch->damage.fails_dataset = true;
    }
}

static void copy_rows(const struct records *records, size_t index, struct buffer *out)
{
    const struct column_batch *priv = ((const struct table *)records->decoded)->priv;
    for (size_t i = 0; i < group_size(priv->group); i++) {
        const size_t size = array_at(priv->reader, group_array_index(priv->group, i))->row_size;
        buffer_append(out, priv->rows[i] + index * size, size);
    }
}

void array_group_free(struct array_group *group)
{
    buffer_free(&group->arrays);
    buffer_free(&group->column_sources);
    schema_free(&group->schema);
}

static void close_reader(struct reader *base)
{
    struct column_reader *reader = (struct column_reader *)base;
    for (size_t i = 0; i < array_count(reader); i++)
        array_free(array_at(reader, i));
    for (size_t i = 0; i < group_count(reader); i++)
        array_group_free(group_at(reader, i));
    buffer_free(&reader->arrays);
    buffer_free(&reader->array_groups);
    json_decref(reader->metadata);
    if (reader->priv)
        reader->free_priv(reader->priv);
    stream_close(reader->container);
    spool_close(&reader->spool);
    free(reader);
}

bool columns_add(struct column_reader *reader, struct array *array, struct error *err)
{
    const bool has_room =
        array_count(reader) < MAX_ARRAYS || fail(err, "it has more than %d arrays", MAX_ARRAYS);
    if (has_room && !array->parts.failed)
        buffer_append(&reader->arrays, array, sizeof *array);
    if (has_room && !array->parts.failed && !reader->arrays.failed)
        return true;
    array_free(array);
    return has_room && fail_memory(err);
}

static struct column_reader *make_reader(const struct opening *opening)
{
    struct column_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->base = (struct reader){
        .format = opening->format, .claim = claim, .fetch = fetch, .close = close_reader};
    reader->dataset = opening->dataset;
    reader->name = opening->name;
    reader->spool.folder = opening->dataset->temp_dir;
    reader->split = split_named(opening->split);
    return reader;
}

bool columns_open_lazily(const struct opening *opening, array_group_former *former,
                         struct reader **opened, struct error *err)
{
    struct column_reader *reader = make_reader(opening);
    if (!reader)
        return fail_memory(err);
    reader->container = opening->stream;
    reader->former = former;
    *opened = &reader->base;
    return true;
}

bool columns_open(const struct opening *opening, array_lister *list, struct reader **opened,
                  struct damage *damage, struct error *err)
{
    struct column_reader *reader = make_reader(opening);
    if (!reader)
        return fail_memory(err);
    const bool ok =
        list(reader, opening, damage, err) && (damage->records || form_array_groups(reader, err));
    if (ok && !damage->records) {
        *opened = &reader->base;
        return true;
    }
    /* On failure the caller still owns the stream. */
    if (array_count(reader) > 0 && array_at(reader, 0)->stream == opening->stream)
        array_at(reader, 0)->stream = NULL;
    reader->container = NULL;
    reader_close(&reader->base);
    return ok;
}

const struct record_ops stored_array_record_ops = {
    .check = process_table, .copy = copy_rows, ARRAY_RECORD_OPS};
