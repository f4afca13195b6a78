#include "formats/arrays/tfrecord/tfrecord.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/common/resync.h"
#include "kernels/crc32c.h"

#define CRC_MASK_DELTA 0xa282ead8U

bool crc_follows(enum simd_level simd, const uint8_t *bytes, size_t size)
{
    const uint32_t crc = crc32c(simd, bytes, size);
    return (crc >> 15 | crc << 17) + CRC_MASK_DELTA == load_le32(bytes + size);
}

size_t find_frame(enum simd_level simd, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + FRAME_HEADER_SIZE <= size; at++) {
        if (load_le64(bytes + at) <= MAX_RECORD && crc_follows(simd, bytes + at, sizeof(uint64_t)))
            return at;
    }
    return size;
}

static struct resync_step test_for_frame(struct resync *search, struct view rest)
{
    const struct dataset *dataset = search->context;
    const size_t at = find_frame(dataset->simd, rest.bytes, rest.size);
    const bool is_found = at < rest.size;
    return (struct resync_step){.size = is_found ? at : at - (FRAME_HEADER_SIZE - 1),
                                .is_found = is_found};
}

/* Skips to the next sound header or break, and returns how many bytes that was. */
static uint64_t skip_to_frame(const struct dataset *dataset, struct stream *stream)
{
    struct resync search = {.stream = stream,
                            .min_size = FRAME_HEADER_SIZE,
                            .view_size = FRAME_HEADER_SIZE,
                            .limit = UINT64_MAX,
                            .context = (void *)dataset};
    if (resync(&search, test_for_frame) == RESYNC_FOUND)
        return search.at;
    const size_t left = stream_view(stream, 0).size;
    stream_skip(stream, left);
    return search.at + left;
}

static void add_loss(const struct stream *stream, struct damage *damage, uint64_t offset,
                     uint64_t size)
{
    damage->offset = offset;
    damage->lost_bytes += size;
    damage->stored_bytes += (double)size * stream_stored_ratio(stream);
}

static void lose_frame(struct sample_reader *reader, struct damage *damage, uint64_t length,
                       bool has_sound_header)
{
    const uint64_t offset = reader->stream->offset;
    const uint64_t lost = skip_to_frame(reader->dataset, reader->stream);
    const char *end = stream_view(reader->stream, 0).size ? "up to the next record" : "after it";
    if (has_sound_header)
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the record claims %" PRIu64 " bytes, and the limit is 1 GiB; the %s bytes %s "
                   "are not read",
                   length, grouped(lost).text, end);
    else
        damage_set(damage, RULE_CHECKSUM, 0,
                   "the record's length fails its CRC, so the %s bytes %s are lost",
                   grouped(lost).text, end);
    add_loss(reader->stream, damage, offset, lost);
}

/* Handles a break `present` bytes into a record of `size` bytes. `size` is 0 inside a header. */
static void stop(struct sample_reader *reader, struct record_chunk *chunk, uint64_t offset,
                 uint64_t present, uint64_t size)
{
    struct damage *damage = &chunk->damage;
    if (stream_take_damage(reader->stream, damage)) {
        add_loss(reader->stream, damage, offset,
                 present + skip_to_frame(reader->dataset, reader->stream));
        return;
    }
    chunk->is_last = true;
    if (present == 0)
        return;
    if (size)
        damage_set(damage, RULE_TRUNCATED, 0, "the data ends %s bytes into a record of %s",
                   grouped(present).text, grouped(size).text);
    else
        damage_set(damage, RULE_TRUNCATED, 0, "the data ends %s byte%s into a record's header",
                   grouped(present).text, plural(present));
    add_loss(reader->stream, damage, offset, present);
}

bool read_frame(struct sample_reader *reader, struct record_chunk *chunk, struct error *err)
{
    (void)err;
    struct stream *stream = reader->stream;
    const uint64_t offset = stream->offset;
    const struct view view = stream_view(stream, FRAME_HEADER_SIZE);
    if (view.size < FRAME_HEADER_SIZE) {
        stop(reader, chunk, offset, stream_append(stream, &chunk->stored, view.size), 0);
        return true;
    }
    const uint64_t length = load_le64(view.bytes);
    const bool is_sound = crc_follows(reader->dataset->simd, view.bytes, sizeof length);
    if (!is_sound || length > MAX_RECORD) {
        lose_frame(reader, &chunk->damage, length, is_sound);
        return true;
    }
    const uint64_t size = FRAME_HEADER_SIZE + length + FRAME_FOOTER_SIZE;
    const uint64_t present = stream_append(stream, &chunk->stored, size);
    if (present < size)
        stop(reader, chunk, offset, present, size);
    else
        chunk_end_record(chunk, offset);
    return true;
}

static void guess(const struct reader *base, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    (void)start;
    (void)batch;
    skip_to_frame(((const struct sample_reader *)base)->dataset, stream);
}

static uint64_t cut(const struct reader *base, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    return cut_samples(base, &(struct sample_reader){.stream = stream}, limit, batch);
}

const struct range_ops frame_range_ops = {.guess = guess, .cut = cut};
