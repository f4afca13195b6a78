#include "formats/common/resync.h"

#define MAX_GAP (16 * MIB)

enum {
    SOUND_RUN = 8,
    /* A gap costs the record on each side of it, and the run after it is searched for. */
    RECORDS_BEFORE_CUT = SOUND_RUN + 2,
    RECORDS_AROUND_CUT = RECORDS_BEFORE_CUT + 2,
};

bool record_decodes(const struct format *format, const uint8_t *record)
{
    fault_set faults;
    format->bare->find_faults(format, &(struct compute){.simd = SIMD_PORTABLE}, record, 1, &faults);
    return !(faults & format->family->faults.undecodable);
}

/* Chance does not make records decode, so those after the first may be bad in other ways. */
static bool starts_run(const struct format *format, struct view view, size_t start,
                       bool ends_stream)
{
    const size_t size = format->record_size;
    const size_t count = min_u64((view.size - start) / size, SOUND_RUN);
    if (!format->bare->is_sound(format, view.bytes + start) ||
        (count < SOUND_RUN && !(ends_stream && start + count * size == view.size)))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (!record_decodes(format, view.bytes + start + i * size))
            return false;
    }
    return true;
}

/* How many further places hold the same record that does not decode, as in a file's hole. */
static size_t hopeless_places(const struct format *format, const uint8_t *bytes, size_t size)
{
    const size_t length = repeated_bytes(bytes, size);
    return length > format->record_size && !record_decodes(format, bytes)
               ? length - format->record_size
               : 0;
}

size_t find_resumption(const struct format *format, struct lookahead *ahead, size_t suspect)
{
    const size_t size = format->record_size;
    const size_t end = suspect + MAX_GAP - MAX_GAP % size;
    struct view view = lookahead_view(ahead, 0);
    /* If bytes are missing, the next record may start inside the one before the suspect. */
    for (size_t at = suspect > 0 ? suspect - size + 1 : 1, in_step = suspect ? suspect : size;
         at < end; at++) {
        if (at + SOUND_RUN * size > view.size)
            view = lookahead_view(ahead, at + SOUND_RUN * size);
        if (at + size > view.size)
            return in_step + size;
        if (at == in_step ? record_decodes(format, view.bytes + at)
                          : starts_run(format, view, at, !ahead->stream->after.damage.records))
            return at;
        at += hopeless_places(format, view.bytes + at, min_u64(view.size, end + size) - at);
        in_step += at < in_step ? 0 : (at - in_step) / size * size + size;
    }
    return end;
}

uint64_t find_cut(const struct format *format, struct lookahead *ahead,
                  const atomic_bool *cancelled)
{
    const size_t size = format->record_size;
    for (uint64_t passed = 0; !*cancelled;) {
        const struct view view = lookahead_view(ahead, RECORDS_AROUND_CUT * size);
        if (view.size < RECORDS_AROUND_CUT * size)
            break;
        const size_t wanted = format->bare->is_sound(format, view.bytes) ? RECORDS_AROUND_CUT : 2;
        size_t count = 0;
        while (count < wanted && record_decodes(format, view.bytes + count * size))
            count++;
        if (count == RECORDS_AROUND_CUT)
            return passed + RECORDS_BEFORE_CUT * size;
        const size_t step = count >= 2 ? size : 1 + hopeless_places(format, view.bytes, view.size);
        lookahead_drop(ahead, step);
        passed += step;
    }
    return UINT64_MAX;
}
