/* Most files lose no row, so rows are written straight to where they would then lie. If that turns
 * out to be wrong, the file is written again. Rows that will be compressed wait in a spool. */
#include "formats/arrays/npy/writer.h"

#define MAX_PENDING MIB /* For all arrays together. */
#define SMALL_WRITE (64 * KIB)

bool emit_file(struct column_writer *writer, const char *name, bool compresses, struct error *err)
{
    const bool is_first = writer->files++ == 0;
    writer->position = 0;
    if (writer->is_measuring)
        return true;
    return is_first && writer->has_placed
               ? writer->sink->seek(writer->sink, 0, err)
               : writer->sink->begin(writer->sink, name, compresses, err);
}

bool emit_bytes(void *context, const void *bytes, size_t size, struct error *err)
{
    struct column_writer *writer = context;
    writer->position += size;
    return writer->is_measuring || writer->sink->write(writer->sink, bytes, size, err);
}

bool send_rows(const struct column_writer *writer, const struct kept_array *kept, byte_sink *sink,
               void *context, struct error *err)
{
    const struct spool_range *ranges = BUFFER_ITEMS(&kept->ranges, struct spool_range);
    if (!excerpt_send(&kept->unchanged, writer->name, sink, context, err))
        return false;
    for (size_t i = 0; i < BUFFER_COUNT(&kept->ranges, struct spool_range); i++) {
        if (!spool_send(&writer->spool, ranges[i], sink, context, err))
            return false;
    }
    return kept->pending.size == 0 || sink(context, kept->pending.data, kept->pending.size, err);
}

static bool emit_placed_rows(struct column_writer *writer, const struct kept_array *kept,
                             struct error *err)
{
    if (writer->old_file.is_open)
        return spool_send(&writer->old_file, kept->placed, emit_bytes, writer, err);
    writer->position += kept->placed.size;
    return writer->sink->seek(writer->sink, writer->position, err);
}

bool emit_rows(struct column_writer *writer, struct kept_array *kept, struct error *err)
{
    if (!writer->is_measuring)
        return (kept->placed.size == 0 || emit_placed_rows(writer, kept, err)) &&
               send_rows(writer, kept, emit_bytes, writer, err);
    kept->measured_start = writer->files == 1 ? writer->position : NO_OFFSET;
    writer->position += kept->size;
    return true;
}

static bool run_emit(struct column_writer *writer, bool is_measuring, struct error *err)
{
    writer->is_measuring = is_measuring;
    writer->files = 0;
    return writer->emit(writer, err);
}

bool plan_places(struct column_writer *writer, struct error *err)
{
    for (size_t i = 0; i < writer->count; i++) {
        if (is_deflated(&writer->arrays[i]))
            return true;
    }
    if (sink_codec(writer->sink, writer->name))
        return true;
    if (!run_emit(writer, true, err))
        return false;
    uint64_t end = UINT64_MAX;
    for (size_t i = writer->count; i-- > 0;) {
        struct kept_array *kept = &writer->arrays[i];
        if (kept->measured_start == NO_OFFSET)
            continue;
        kept->placed.start = kept->measured_start;
        kept->room = end - kept->placed.start;
        end = kept->placed.start;
    }
    writer->has_placed = true;
    writer->position = 0;
    return writer->sink->begin(writer->sink, writer->name, true, err);
}

static bool place_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
                       size_t size, struct error *err)
{
    const uint64_t start = kept->placed.start + kept->placed.size;
    const bool is_there = writer->position == start;
    kept->placed.size += size;
    writer->position = start + size;
    return (is_there || writer->sink->seek(writer->sink, start, err)) &&
           writer->sink->write(writer->sink, rows, size, err);
}

static bool store_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
                       size_t size, struct error *err)
{
    const struct spool_range range = {writer->spool.size, size};
    struct spool_range *last =
        kept->ranges.size ? (struct spool_range *)(kept->ranges.data + kept->ranges.size) - 1
                          : NULL;
    if (size == 0)
        return true;
    if (!last && size <= kept->room - kept->placed.size)
        return place_rows(writer, kept, rows, size, err);
    if (last && last->start + last->size == range.start)
        last->size += size;
    else
        buffer_append(&kept->ranges, &range, sizeof range);
    return (!kept->ranges.failed || fail_memory(err)) &&
           spool_append(&writer->spool, rows, size, err);
}

/* Buffers small writes, because shuffled rows arrive one at a time. */
bool keep_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
               size_t size, struct error *err)
{
    struct buffer *pending = &kept->pending;
    if (size < SMALL_WRITE && pending->size + size <= MAX_PENDING / writer->count) {
        buffer_append(pending, rows, size);
        return !pending->failed || fail_memory(err);
    }
    const size_t waiting = pending->size;
    pending->size = 0;
    return store_rows(writer, kept, pending->data, waiting, err) &&
           store_rows(writer, kept, rows, size, err);
}

static bool has_misplaced_rows(const struct column_writer *writer)
{
    for (size_t i = 0; i < writer->count; i++) {
        const struct kept_array *kept = &writer->arrays[i];
        if (kept->placed.size > 0 && kept->placed.start != kept->measured_start)
            return true;
    }
    return false;
}

bool write_files(struct column_writer *writer, struct error *err)
{
    if (writer->has_placed && !run_emit(writer, true, err))
        return false;
    if (has_misplaced_rows(writer)) {
        writer->old_file.is_open =
            writer->sink->take_back(writer->sink, writer->name, &writer->old_file.fd, err);
        if (!writer->old_file.is_open)
            return false;
    }
    return run_emit(writer, false, err);
}
