#include "formats/arrays/tfrecord/framing.h"

#include <inttypes.h>

#include "base/text.h"
#include "kernels/crc32c.h"

#define CRC_MASK_DELTA 0xa282ead8U
#define WINDOW_SIZE (64 * KIB)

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

struct framer {
    struct frame_window *window;
    struct stream *stream;
    enum simd_level simd;
    struct stretch *stretch;
};

static size_t unused(const struct frame_window *window)
{
    return window->bytes.size - window->used;
}

static const uint8_t *next_byte(const struct frame_window *window)
{
    return window->bytes.data + window->used;
}

static void read_into(const struct framer *framer, struct buffer *out, size_t size)
{
    uint8_t *room = buffer_reserve(out, size);
    const size_t count = room ? stream_read(framer->stream, room, size) : 0;
    out->size += count;
    framer->window->is_stopped = count < size;
    framer->stretch->stored.failed |= !room;
}

static bool has_header(const struct framer *framer)
{
    struct frame_window *window = framer->window;
    if (unused(window) < FRAME_HEADER_SIZE && !window->is_stopped) {
        if (unused(window) > 0)
            memmove(window->bytes.data, next_byte(window), unused(window));
        window->bytes.size = unused(window);
        window->used = 0;
        read_into(framer, &window->bytes, WINDOW_SIZE);
    }
    return unused(window) >= FRAME_HEADER_SIZE;
}

/* In steps, so that a false length costs no more memory than there is data. */
static uint64_t take(const struct framer *framer, uint64_t size)
{
    struct frame_window *window = framer->window;
    struct buffer *stored = &framer->stretch->stored;
    const size_t start = stored->size;
    const size_t at_hand = min_u64(size, unused(window));
    if (at_hand > 0)
        buffer_append(stored, next_byte(window), at_hand);
    window->used += at_hand;
    while (stored->size - start < size && !window->is_stopped)
        read_into(framer, stored, min_u64(size - (stored->size - start), MIB));
    return stored->size - start;
}

/* Passes over all before the next sound header, and returns how much that was. */
static uint64_t skip_to_frame(const struct framer *framer)
{
    struct frame_window *window = framer->window;
    uint64_t skipped = 0;
    while (has_header(framer)) {
        const size_t at = find_frame(framer->simd, next_byte(window), unused(window));
        const bool is_found = at < unused(window);
        const size_t step = is_found ? at : at - (FRAME_HEADER_SIZE - 1);
        window->used += step;
        skipped += step;
        if (is_found)
            return skipped;
    }
    skipped += unused(window);
    window->used = window->bytes.size;
    return skipped;
}

static void add_loss(const struct framer *framer, uint64_t offset, uint64_t size)
{
    struct damage *damage = &framer->stretch->damage;
    damage->offset = offset;
    damage->lost_bytes += size;
    damage->stored_bytes += (double)size * stream_stored_share(framer->stream);
}

static void lose_frame(const struct framer *framer, uint64_t offset, bool has_sound_header)
{
    struct damage *damage = &framer->stretch->damage;
    const uint64_t length = load_le64(next_byte(framer->window));
    const uint64_t lost = skip_to_frame(framer);
    const char *end = unused(framer->window) ? "up to the next record" : "after it";
    if (has_sound_header)
        damage_set(damage, RULE_TOO_LARGE, 0,
                   "the record claims %" PRIu64 " bytes, and the limit is 1 GiB; the %s bytes %s "
                   "are not read",
                   length, grouped(lost).text, end);
    else
        damage_set(damage, RULE_CHECKSUM, 0,
                   "the record's length fails its CRC, so the %s bytes %s are lost",
                   grouped(lost).text, end);
    add_loss(framer, offset, lost);
}

/* The stream has stopped, `present` bytes into a record of `size`, or into its header if 0. */
static void stop(const struct framer *framer, uint64_t offset, uint64_t present, uint64_t size)
{
    struct damage *damage = &framer->stretch->damage;
    if (stream_take_damage(framer->stream, damage)) {
        framer->window->is_stopped = false;
        add_loss(framer, offset, present + skip_to_frame(framer));
        return;
    }
    framer->stretch->is_last = true;
    if (present == 0)
        return;
    if (size)
        damage_set(damage, RULE_TRUNCATED, 0, "the data ends %s bytes into a record of %s",
                   grouped(present).text, grouped(size).text);
    else
        damage_set(damage, RULE_TRUNCATED, 0, "the data ends %s byte%s into a record's header",
                   grouped(present).text, plural(present));
    add_loss(framer, offset, present);
}

void read_frame(struct frame_window *window, const struct sample_reader *reader,
                struct stretch *stretch)
{
    const struct framer framer = {window, reader->stream, reader->dataset->simd, stretch};
    const uint64_t offset = reader->stream->offset - unused(window);
    if (!has_header(&framer)) {
        stop(&framer, offset, take(&framer, unused(window)), 0);
        return;
    }
    const uint64_t length = load_le64(next_byte(window));
    const bool is_sound = crc_follows(framer.simd, next_byte(window), sizeof length);
    if (!is_sound || length > MAX_RECORD) {
        lose_frame(&framer, offset, is_sound);
        return;
    }
    const uint64_t size = FRAME_HEADER_SIZE + length + FRAME_FOOTER_SIZE;
    const uint64_t present = take(&framer, size);
    if (present < size)
        stop(&framer, offset, present, size);
    else
        stretch_end_record(stretch, offset);
}
