#include "formats/common/resync.h"

#define MAX_GAP (16 * MIB)

enum {
    SOUND_RUN = 8,
    /* Before a cut come the records that a gap spoils, and the run that a search needs after it. */
    RECORDS_BEFORE_CUT = SOUND_RUN + 2,
    RECORDS_AROUND_CUT = RECORDS_BEFORE_CUT + 2,
};

bool record_decodes(const struct format *format, const uint8_t *record)
{
    fault_set faults;
    format->bare->find_faults(format, &(struct compute){.simd = SIMD_PORTABLE}, record, 1, &faults);
    return !(faults & format->family->faults.undecodable);
}

/* Records do not decode by chance, so only the first of a run must be free of other faults. */
static bool starts_run(const struct format *format, struct view view, bool ends_stream)
{
    const size_t size = format->record_size;
    const size_t count = min_u64(view.size / size, SOUND_RUN);
    if (!format->bare->is_sound(format, view.bytes) ||
        (count < SOUND_RUN && !(ends_stream && count * size == view.size)))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (!record_decodes(format, view.bytes + i * size))
            return false;
    }
    return true;
}

/* In a run of one byte, such as a file's hole, returns how many more offsets cannot decode. */
static size_t repeated_offsets(const struct format *format, const uint8_t *bytes, size_t size)
{
    const size_t length = bytes[0] == bytes[1] ? repeated_bytes(bytes, size) : 1;
    return length > format->record_size && !record_decodes(format, bytes)
               ? length - format->record_size
               : 0;
}

struct resumption {
    const struct format *format;
    size_t aligned; /* The next place at which a record starts if no bytes were lost or added. */
};

static struct resync_step test_resumption(struct resync *search, struct view rest)
{
    struct resumption *resumption = search->context;
    const struct format *format = resumption->format;
    const size_t size = format->record_size;
    if (search->at == resumption->aligned
            ? record_decodes(format, rest.bytes)
            : starts_run(format, rest, !search->stream->after.damage.records))
        return (struct resync_step){.is_found = true};
    const size_t repeated =
        repeated_offsets(format, rest.bytes, min_u64(rest.size, search->limit + size - search->at));
    if (search->at + repeated >= resumption->aligned)
        resumption->aligned += (search->at + repeated - resumption->aligned) / size * size + size;
    return (struct resync_step){.size = repeated + 1};
}

size_t find_resumption(const struct format *format, struct stream *stream, size_t suspect)
{
    const size_t size = format->record_size;
    struct resumption resumption = {format, suspect ? suspect : size};
    /* If bytes are missing, the next record may start inside the one before `suspect`. */
    struct resync search = {.stream = stream,
                            .min_size = size,
                            .view_size = SOUND_RUN * size,
                            .keeps_bytes = true,
                            .at = suspect > 0 ? suspect - size + 1 : 1,
                            .limit = suspect + MAX_GAP - MAX_GAP % size,
                            .context = &resumption};
    const enum resync_end end = resync(&search, test_resumption);
    return end == RESYNC_FOUND      ? search.at
           : end == RESYNC_AT_BREAK ? resumption.aligned + size
                                    : search.limit;
}

static struct resync_step test_cut(struct resync *search, struct view rest)
{
    const struct format *format = search->context;
    const size_t size = format->record_size;
    const size_t wanted = format->bare->is_sound(format, rest.bytes) ? RECORDS_AROUND_CUT : 2;
    size_t count = 0;
    while (count < wanted && record_decodes(format, rest.bytes + count * size))
        count++;
    if (count == RECORDS_AROUND_CUT)
        return (struct resync_step){.is_found = true};
    return (struct resync_step){
        .size = count >= 2 ? size : 1 + repeated_offsets(format, rest.bytes, rest.size)};
}

uint64_t find_cut(const struct format *format, struct stream *stream)
{
    const size_t size = format->record_size;
    struct resync search = {.stream = stream,
                            .min_size = RECORDS_AROUND_CUT * size,
                            .view_size = RECORDS_AROUND_CUT * size,
                            .limit = UINT64_MAX,
                            .context = (void *)format};
    return resync(&search, test_cut) == RESYNC_FOUND ? search.at + RECORDS_BEFORE_CUT * size
                                                     : UINT64_MAX;
}
