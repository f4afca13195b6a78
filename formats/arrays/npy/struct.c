/* A file of records of one size, whose fields --struct lists. It is read as one structured array.
 */
#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/npy/reader.h"
#include "formats/arrays/npy/struct_gaps.h"
#include "formats/writer.h"

struct struct_file {
    struct array_store store;
    int fd;
    uint64_t start, size; /* These describe the records, without the header. */
    struct buffer gaps;
    struct damage ending; /* Why a compressed stream has ended early, if it has. */
};

static void free_file(void *file)
{
    buffer_free(&((struct struct_file *)file)->gaps);
    free(file);
}

/* Returns the number of gaps before a row. */
static size_t gaps_before(const struct struct_file *file, uint64_t row)
{
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&file->gaps, struct struct_gap); low < high;) {
        const size_t middle = (low + high) / 2;
        if (BUFFER_ITEMS(&file->gaps, struct struct_gap)[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t offset_of_row(const struct struct_file *file, uint64_t row, uint64_t row_size)
{
    const size_t before = gaps_before(file, row);
    const struct struct_gap *gap =
        before ? &BUFFER_ITEMS(&file->gaps, struct struct_gap)[before - 1] : NULL;
    return gap ? gap->end + (row - gap->row - 1) * row_size : row * row_size;
}

static bool read_rows(const struct array *array, uint64_t first, size_t count, uint8_t *out,
                      struct table *table)
{
    const struct struct_file *file = (const struct struct_file *)array->store;
    for (uint64_t row = first, end; row < first + count; row = end + 1) {
        const size_t next = gaps_before(file, row);
        const struct struct_gap *gap = next < BUFFER_COUNT(&file->gaps, struct struct_gap)
                                           ? &BUFFER_ITEMS(&file->gaps, struct struct_gap)[next]
                                           : NULL;
        end = min_u64(first + count, gap ? gap->row : UINT64_MAX);
        const size_t size = (end - row) * array->row_size;
        if (read_at(file->fd, out + (row - first) * array->row_size, size,
                    file->start + offset_of_row(file, row, array->row_size)) < size)
            return false;
        if (!gap || end == first + count)
            break;
        memset(out + (end - first) * array->row_size, 0, array->row_size);
        if (table)
            table_fault(table, end - first, FAULT_TRUNCATED,
                        "a record is torn in the %s bytes from byte %s on, after which whole "
                        "records resume",
                        grouped(gap->end - gap->start).text,
                        grouped(array->data_start + gap->start).text);
    }
    return true;
}

static void describe_end(const struct array *array, struct damage *damage)
{
    const struct struct_file *file = (const struct struct_file *)array->store;
    const uint64_t end = offset_of_row(file, file->store.whole_rows, array->row_size);
    *damage = file->ending;
    if (damage->records)
        return;
    damage_set(
        damage, RULE_TRUNCATED, file->size - end,
        "the data ends %s byte%s into a record of %s; it was cut, or --struct does not describe it",
        grouped(file->size - end).text, plural(file->size - end), grouped(array->row_size).text);
    damage->offset = array->data_start + end;
}

static void add_parts(const struct struct_layout *layout, struct array *array)
{
    for (size_t i = 0; i < BUFFER_COUNT(&layout->members, struct struct_member); i++) {
        const struct struct_member *member =
            &BUFFER_ITEMS(&layout->members, struct struct_member)[i];
        struct item_part part = {.dtype = member->dtype,
                                 .is_big_endian = layout->is_big_endian,
                                 .shape = member->shape,
                                 .offset = member->offset,
                                 .size = member->size};
        copy_name(part.name, member->name);
        buffer_append(&array->parts, &part, sizeof part);
    }
}

/* Only a file whose size does not fit is searched for torn records. */
static uint64_t count_rows(struct struct_file *file, const struct dataset *dataset)
{
    const struct struct_layout *layout = &dataset->options->records;
    if (file->size % layout->record_size != 0)
        find_struct_gaps(layout, file->fd, file->start, file->size, dataset->cancelled,
                         &file->gaps);
    const size_t count = BUFFER_COUNT(&file->gaps, struct struct_gap);
    const struct struct_gap *last =
        count ? &BUFFER_ITEMS(&file->gaps, struct struct_gap)[count - 1] : NULL;
    const uint64_t left = file->size - (last ? last->end : 0);
    file->store.is_shifted = last != NULL;
    file->store.whole_rows = (last ? last->row + 1 : 0) + left / layout->record_size;
    return file->store.whole_rows + (left % layout->record_size != 0 || file->ending.records);
}

static bool list(struct column_reader *reader, const struct opening *opening, struct damage *damage,
                 struct error *err)
{
    const struct struct_layout *layout = &opening->dataset->options->records;
    if (layout->members.size == 0)
        return fail(err, "--format struct needs --struct, which lists the fields of a record");
    struct struct_file *file = reader->priv = calloc(1, sizeof *file);
    struct place place;
    reader->free_priv = free_file;
    if (!file || !spool_stream(&reader->spool, opening->stream, &place, &file->ending, err))
        return file ? false : fail_memory(err);
    file->fd = place.is_spooled ? place.spool : opening->stream->source.fd;
    uint8_t *header = buffer_extend(&reader->base.preamble, layout->header_size);
    if (!header)
        return fail_memory(err);
    if (place.size < layout->header_size ||
        read_at(file->fd, header, layout->header_size, place.start) < layout->header_size) {
        damage_set(damage, RULE_TRUNCATED, place.size,
                   "the data ends within its header of %s bytes",
                   grouped(layout->header_size).text);
        return true;
    }
    file->store = (struct array_store){.read = read_rows,
                                       .describe_end = describe_end,
                                       .stored_row_size = (double)layout->record_size *
                                                          stream_stored_ratio(opening->stream)};
    file->start = place.start + layout->header_size;
    file->size = place.size - layout->header_size;
    struct array array = {.name = "records",
                          .shape = {1, {count_rows(file, opening->dataset)}},
                          .item_size = layout->record_size,
                          .data_start = layout->header_size,
                          .is_plain = true,
                          .store = &file->store};
    if (!array_measure(&array, damage))
        return true;
    add_parts(layout, &array);
    array.parts.failed |= file->gaps.failed;
    reader->container = opening->stream;
    return columns_add(reader, &array, err);
}

static bool open_struct(const struct opening *opening, struct reader **opened,
                        struct damage *damage, struct error *err)
{
    return columns_open(opening, list, opened, damage, err);
}

static void pack(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct column_batch *priv = table->priv;
    struct selection rows = *selection;
    rows.records = (struct records){
        .bytes = priv->rows[0], .count = table->count, .size = array_at(priv->reader, 0)->row_size};
    selection_copy(&rows, out);
}

const struct format struct_format = {
    .name = "struct",
    .summary = "records of one size, whose fields --struct lists",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .open = open_struct,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = plain_writer_open},
    .priv = &(
        const struct array_format){.format_group = "struct", .is_preallocated = true, .pack = pack},
};
