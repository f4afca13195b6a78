/* Reads image files into the cells of a table. */
#include <errno.h>
#include <inttypes.h>

#include "base/files.h"
#include "formats/arrays/table.h"
#include "formats/codecs/image.h"

/* Returns false if the whole file must be read. A zip member must, because only its checksum tells
 * whether the header can be trusted. After a failure here, that read reports the cause. */
static bool load_header(struct table *table, const struct source *source, struct cell *cell)
{
    struct image *header = source->seekable ? arena_allocate(&table->arena, sizeof *header) : NULL;
    if (!header || *table->dataset->cancelled ||
        !image_read_header(source->fd, source->start, source->size, cell->name, header))
        return false;
    cell->bytes = (const uint8_t *)"";
    cell->header = header;
    return true;
}

static void load_stream(struct table *table, size_t index, struct stream *stream, uint64_t size,
                        bool needs_header_only, struct cell *cell)
{
    if (size > MAX_RECORD) {
        table_fault(table, index, FAULT_TOO_LARGE,
                    "%s has %" PRIu64 " bytes, and the limit is 1 GiB", cell->name, size);
        return;
    }
    if (needs_header_only && load_header(table, &stream->source, cell))
        return;
    /* Reading past the end makes an archive verify the member's checksum. */
    uint8_t *bytes = arena_allocate(&table->arena, size);
    const size_t count = bytes ? stream_read(stream, bytes, size + 1) : 0;
    struct damage damage;
    if (stream_take_damage(stream, &damage)) {
        table_rule_fault(table, index, damage.rule, "%s: %s", cell->name, damage.message);
        return;
    }
    cell->bytes = bytes;
    cell->size = min_u64(count, size);
}

static bool load_file(struct table *table, size_t index, const struct place *place,
                      bool needs_header_only, struct cell *cell, struct error *err)
{
    const char *name = cell->name;
    struct stream *stream = stream_open(place, table->dataset->cancelled);
    if (stream && (place->is_part || stream->source.seekable))
        load_stream(table, index, stream, place->is_part ? place->size : stream->source.size,
                    needs_header_only, cell);
    else if (stream)
        cell->bytes = (const uint8_t *)""; /* A pipe or a device is taken for an empty file. */
    const int cause = stream ? stream->source.error : errno;
    const bool is_open = stream != NULL;
    stream_close(stream);
    errno = cause;
    if (is_process_failure(cause))
        return fail_errno(err, "cannot read %s", name);
    if (!is_open)
        table_fault(table, index, cause == ENOENT ? FAULT_MISSING_PART : FAULT_UNREADABLE,
                    "%s cannot be read: %s", name, errno_text(cause).text);
    return !table->arena.failed || fail_memory(err);
}

bool table_load_image(struct table *table, size_t index, const struct place *place,
                      const char *name, struct cell *cell, struct error *err)
{
    *cell = (struct cell){.name = name};
    return load_file(table, index, place, in_prescan(table->dataset), cell, err);
}

bool table_load_file(struct table *table, size_t index, const struct place *place, const char *name,
                     struct cell *cell, struct error *err)
{
    *cell = (struct cell){.name = name};
    return load_file(table, index, place, false, cell, err);
}
