#include "formats/tables/framer.h"

#include <inttypes.h>

#define READ_SIZE (256 * KIB)

static struct text_bytes unread(const struct framer *framer)
{
    const uint8_t *start =
        framer->text.data ? framer->text.data + framer->used : (const uint8_t *)"";
    return (struct text_bytes){start, framer->text.size - framer->used};
}

/* At least doubles what is unread, so that a long row is scanned only a few times. */
static void read_more(struct framer *framer)
{
    const struct text_bytes rest = unread(framer);
    if (framer->used > 0)
        memmove(framer->text.data, rest.bytes, rest.size);
    framer->text.size = rest.size;
    framer->used = 0;
    const size_t wanted = min_u64(max_u64(rest.size, READ_SIZE), LONGEST_ROW - rest.size);
    uint8_t *room = buffer_reserve(&framer->text, wanted);
    const size_t count = room ? stream_read(framer->stream, room, wanted) : 0;
    framer->text.size += count;
    framer->is_dry = count < wanted;
}

/* Passes over the rest of a line, and returns its size. */
static uint64_t skip_line(struct framer *framer)
{
    const size_t unit = unit_size(framer->dialect.encoding);
    uint64_t skipped = 0;
    for (;;) {
        const size_t size = line_size(framer->dialect.encoding, unread(framer));
        framer->used += size;
        skipped += size;
        /* The line's end is left, and makes a blank row. */
        if (framer->is_dry || unread(framer).size >= unit)
            return skipped;
        read_more(framer);
    }
}

static void skip_long_row(struct framer *framer, const struct row *row, struct damage *damage)
{
    const uint64_t offset = framer_offset(framer);
    framer->used += row->size;
    damage_set(damage, RULE_TOO_LARGE, row->size + skip_line(framer),
               "line %" PRIu64 ": the row is longer than the limit of 16 MiB", framer->line);
    damage->offset = offset;
    damage->stored_bytes *= stream_stored_share(framer->stream);
    framer->line += row->lines - 1;
}

/* The rows that damage cuts into, before and after it, are lost with it. */
static bool take_damage(struct framer *framer, struct damage *damage)
{
    const size_t torn = unread(framer).size;
    if (!stream_take_damage(framer->stream, damage))
        return false;
    framer->used = framer->text.size;
    framer->is_dry = false;
    damage->offset -= torn;
    damage->lost_bytes += torn + skip_line(framer);
    return true;
}

enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage)
{
    while (!cut_row(&framer->dialect, unread(framer),
                    framer->is_dry || unread(framer).size >= LONGEST_ROW, row))
        read_more(framer);
    const bool lacks_line_end = row->size == row->whole_size;
    if (lacks_line_end && !framer->is_dry) {
        skip_long_row(framer, row, damage);
        return FRAMED_DAMAGE;
    }
    if (lacks_line_end && take_damage(framer, damage))
        return FRAMED_DAMAGE;
    *bytes = unread(framer).bytes;
    framer->used += row->whole_size;
    framer->line += row->lines;
    return row->whole_size > 0 ? FRAMED_ROW : FRAMED_END;
}
