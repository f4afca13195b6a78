/* A plain file's batches are read in parallel, speculating that its records stay aligned. In a
 * stream, or after a bad record, each batch is searched for gaps before the next is claimed. */
#include "formats/common/fixed_reader.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/common/resync.h"
#include "formats/detect.h"

#define MAX_GAP (16 * MIB)

enum {
    CAREFUL_BATCHES = 8, /* The reader speculates again after this many clean batches. */
    SOUND_RUN = 8,
    /* Before a cut come the records that a gap spoils, and the run that a search needs after it. */
    RECORDS_BEFORE_CUT = SOUND_RUN + 2,
    RECORDS_AROUND_CUT = RECORDS_BEFORE_CUT + 2,
};

struct fixed_reader {
    struct reader base;
    struct compute compute;
    uint64_t next_record;
    uint64_t stored_claimed;
    uint64_t aligned_until; /* Bad records before this offset are known to be aligned. */
    unsigned careful_batches;
    uint64_t end; /* The offset at which reading stops, or 0. */
};

static size_t whole_records_size(const struct reader *reader, size_t size)
{
    return size - size % reader->format->record_size;
}

static void describe_torn_tail(const struct reader *reader, struct batch *batch)
{
    damage_set(&batch->damage, RULE_TRUNCATED, batch->torn_size,
               "the data ends %zu byte%s into a record of %zu", batch->torn_size,
               plural(batch->torn_size), reader->format->record_size);
    batch->damage.offset = batch->offset + batch->count * reader->format->record_size;
}

static void claim_range(struct fixed_reader *reader, struct batch *batch)
{
    const struct format *format = reader->base.format;
    const uint64_t left =
        (reader->end ? reader->end : reader->base.stream->source.size) - reader->stored_claimed;
    batch->offset = reader->stored_claimed;
    batch->stored_bytes = min_u64(left, whole_records_size(&reader->base, batch->wanted_size));
    batch->last = batch->stored_bytes == left;
    batch->count = batch->stored_bytes / format->record_size;
    batch->torn_size = batch->stored_bytes % format->record_size;
    batch->torn = batch->bytes + batch->count * format->record_size;
    batch->is_unread = true;
    batch->is_speculative = format->bare != NULL;
    if (batch->torn_size)
        describe_torn_tail(&reader->base, batch);
}

static bool record_decodes(const struct format *format, const uint8_t *record)
{
    fault_set faults;
    format->bare->find_faults(format, &(struct compute){.simd = SIMD_PORTABLE}, record, 1, &faults);
    return !(faults & format->family->faults.undecodable);
}

/* Tells whether the next record decodes. A gap there would also spoil this batch's last record. */
static bool next_record_decodes(const struct fixed_reader *reader, const struct batch *batch)
{
    const struct source *source = &reader->base.stream->source;
    const size_t size = reader->base.format->record_size;
    uint8_t *next = batch->last ? NULL : buffer_reuse(batch->scratch, size);
    return batch->last ? batch->torn_size == 0
                       : next &&
                             read_at(source->fd, next, size,
                                     source->start + batch->offset + batch->stored_bytes) == size &&
                             record_decodes(reader->base.format, next);
}

/* Returns the number of bytes read. If the batch's buffer belongs to a GPU queue, the GPU starts on
 * each piece while the next is being read. */
static size_t read_batch(const struct reader *reader, const struct batch *batch)
{
    const struct format *format = reader->format;
    const struct source *source = &reader->stream->source;
    struct gpu_queue *gpu = format->bare ? gpu_queue_owning(batch->bytes) : NULL;
    const size_t piece =
        gpu ? gpu_piece_records(format->record_size) * format->record_size : batch->stored_bytes;
    size_t done = 0;
    while (done < batch->stored_bytes) {
        const size_t wanted = min_u64(piece, batch->stored_bytes - done);
        const size_t size =
            read_at(source->fd, batch->bytes + done, wanted, source->start + batch->offset + done);
        done += size;
        if (size < wanted)
            break;
        if (gpu && format->bare->begin_on_gpu)
            format->bare->begin_on_gpu(format, gpu, size / format->record_size);
    }
    return done;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct fixed_reader *reader = (struct fixed_reader *)base;
    if (!batch->is_unread)
        return true;
    size_t size = read_batch(base, batch);
    if (size == batch->stored_bytes) {
        batch->is_in_doubt = batch->is_speculative && !next_record_decodes(reader, batch);
        return true;
    }
    if (is_process_failure(errno))
        return fail_errno(err, "cannot read");
    size = whole_records_size(base, size);
    batch->count = size / base->format->record_size;
    batch->torn_size = 0;
    batch->is_speculative = false;
    describe_read_failure(&batch->damage, errno, batch->stored_bytes - size);
    batch->damage.offset = batch->offset + size;
    return true;
}

static void rewind_to(struct reader *base, uint64_t record, uint64_t offset)
{
    struct fixed_reader *reader = (struct fixed_reader *)base;
    reader->next_record = record;
    reader->stored_claimed = offset;
    reader->careful_batches = CAREFUL_BATCHES;
    stream_seek(reader->base.stream, offset);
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

/* The view starts with a record, and the one at `suspect` is undecodable or cut short. Returns the
 * offset of the next aligned record that decodes, or of an earlier run of sound but misaligned
 * ones. If there is neither within 16 MiB or before a break, it returns an aligned offset beyond
 * that. */
static size_t find_resumption(const struct format *format, struct stream *stream, size_t suspect)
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

/* Returns where the first gap among the next `count` records ends, or 0, and lowers `count` to the
 * records before it. The gap includes the record on each side, which may be partly wrong. */
static size_t find_gap(struct fixed_reader *reader, struct batch *batch, size_t *count)
{
    const struct format *format = reader->base.format;
    const size_t size = format->record_size;
    const struct view view = stream_view(reader->base.stream, 0);
    const size_t whole = min_u64(*count + 1, view.size / size);
    const size_t end = whole + (whole <= *count && view.size % size != 0);
    fault_set *faults = buffer_reuse(batch->scratch, whole * sizeof *faults);
    if (!faults)
        return 0;
    format->bare->find_faults(format, &reader->compute, view.bytes, whole, faults);
    for (size_t i = 0; i < end; i++) {
        if (i < whole && !(faults[i] & format->family->faults.undecodable))
            continue;
        reader->careful_batches = CAREFUL_BATCHES + 1;
        if (batch->offset + i * size < reader->aligned_until)
            continue;
        const size_t resumption = find_resumption(format, reader->base.stream, i * size);
        reader->aligned_until = batch->offset + resumption;
        if (resumption % size != 0) {
            *count = i - (i > 0);
            return resumption + size;
        }
    }
    return 0;
}

/* Compressors cut members wherever they like, so the bytes after a lost one start in mid-record. */
static void skip_to_next_record(struct fixed_reader *reader, struct damage *damage)
{
    const size_t size = reader->base.format->record_size;
    const struct view view = stream_view(reader->base.stream, FIRST_LOOK);
    const size_t likely = (size - (reader->base.stream->offset - damage->offset) % size) % size;
    const size_t skip = find_first_record(reader->base.format, view.bytes, view.size, likely);
    stream_skip(reader->base.stream, skip);
    damage->lost_bytes += skip;
}

static void claim_carefully(struct fixed_reader *reader, struct batch *batch)
{
    struct stream *stream = reader->base.stream;
    const size_t size = reader->base.format->record_size;
    batch->offset = stream->offset;
    const size_t wanted = whole_records_size(
        &reader->base,
        min_u64(batch->wanted_size, reader->end ? reader->end - batch->offset : SIZE_MAX));
    batch->count = min_u64(wanted, stream_view(stream, wanted + size).size) / size;
    const size_t gap_end = reader->base.format->bare ? find_gap(reader, batch, &batch->count) : 0;
    const struct view view = stream_view(stream, 0);
    const size_t taken = batch->count * size;
    const bool is_at_break = !gap_end && view.is_last && view.size - taken < size;
    memcpy(batch->bytes, view.bytes, taken);
    batch_keep_torn(batch, view.bytes + taken,
                    gap_end       ? gap_end - taken
                    : is_at_break ? view.size - taken
                                  : 0);
    stream_skip(stream, max_u64(taken, gap_end));

    if (gap_end) {
        describe_gap(&batch->damage, batch->offset + taken, gap_end - taken, true, "record");
    } else if (is_at_break && stream_pass_break(stream, &batch->damage)) {
        skip_to_next_record(reader, &batch->damage);
        return;
    } else if (is_at_break) {
        batch->last = true;
        if (batch->torn_size)
            describe_torn_tail(&reader->base, batch);
    }
    batch->damage.stored_bytes *= stream_stored_ratio(stream);
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct fixed_reader *reader = (struct fixed_reader *)base;
    const struct stream *stream = reader->base.stream;
    const bool is_plain = stream_is_plain_file(stream);
    if (is_plain && reader->careful_batches == 0 &&
        !(batch->forbids_speculation && base->format->bare)) {
        claim_range(reader, batch);
    } else {
        claim_carefully(reader, batch);
        reader->careful_batches -= reader->careful_batches > 0;
        const uint64_t position = is_plain && !stream->source.error
                                      ? reader->base.stream->offset
                                      : source_stored_position(&stream->source);
        batch->stored_bytes = position - reader->stored_claimed;
        batch->last |= reader->end && position == reader->end;
        if (reader->end && !batch->last && position + base->format->record_size > reader->end)
            return fail(err,
                        "its records are misaligned where this part ends; read it without --part");
    }
    reader->stored_claimed += batch->stored_bytes;
    batch->first_record = reader->next_record;
    reader->next_record += batch->count + batch->damage.records;
    return batch->is_unread || ((!batch->scratch->failed || fail_memory(err)) &&
                                stream_is_usable(reader->base.stream, err));
}

struct reader *fixed_reader_open(struct stream *stream, const struct format *format,
                                 enum simd_level simd)
{
    struct fixed_reader *reader = malloc(sizeof *reader);
    if (reader)
        *reader = (struct fixed_reader){.base = {.format = format,
                                                 .stream = stream,
                                                 .fields = format->fields,
                                                 .claim = claim,
                                                 .fetch = fetch,
                                                 .rewind_to = rewind_to},
                                        .compute.simd = simd};
    return reader ? &reader->base : NULL;
}

bool fixed_reader_can_be_cut(const struct reader *reader)
{
    return reader->claim == claim && reader->format->bare && stream_is_plain_file(reader->stream);
}

/* A cut has enough unbroken records on both sides that any reader is aligned there. */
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

bool fixed_reader_find_cut(struct reader *base, uint64_t wanted, uint64_t *cut, struct error *err)
{
    struct stream *stream = base->stream;
    stream_seek(stream, wanted);
    const size_t size = base->format->record_size;
    struct resync search = {.stream = stream,
                            .min_size = RECORDS_AROUND_CUT * size,
                            .view_size = RECORDS_AROUND_CUT * size,
                            .limit = UINT64_MAX,
                            .context = (void *)base->format};
    const bool is_found = resync(&search, test_cut) == RESYNC_FOUND;
    *cut = is_found ? wanted + search.at + RECORDS_BEFORE_CUT * size : stream->source.size;
    /* A read error is fatal, since another part that can read these bytes would cut elsewhere. */
    errno = stream->source.error;
    return !errno || fail_errno(err, "cannot read");
}

void fixed_reader_confine(struct reader *base, uint64_t start, uint64_t end)
{
    struct fixed_reader *reader = (struct fixed_reader *)base;
    reader->next_record = start / base->format->record_size;
    reader->stored_claimed = start;
    reader->end = end;
    stream_seek(reader->base.stream, start);
}

size_t find_first_record(const struct format *format, const uint8_t *bytes, size_t size,
                         size_t likely)
{
    size = min_u64(size, FIRST_LOOK);
    struct compute portable = {.simd = SIMD_PORTABLE};
    size_t best = likely;
    uint64_t best_points = 0;
    for (size_t step = 0; format->bare && step < format->record_size; step++) {
        const size_t skip = (likely + step) % format->record_size;
        if (skip >= size)
            continue;
        const struct decoded_count count =
            format->bare->count_decodable(format, &portable, bytes + skip, size - skip);
        if (count.points > best_points) {
            best = skip;
            best_points = count.points;
        }
    }
    return min_u64(best, size);
}
