#include "formats/arrays/csv/framer.h"

#include <inttypes.h>

#define READ_SIZE (256 * KIB)
/* The longest row and its line end, which in UTF-32 takes up to eight bytes. */
#define MAX_UNREAD (MAX_ROW + 8)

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
    const size_t wanted = min_u64(max_u64(rest.size, READ_SIZE), MAX_UNREAD - rest.size);
    uint8_t *room = buffer_reserve(&framer->text, wanted);
    const size_t count = room ? stream_read(framer->stream, room, wanted) : 0;
    framer->text.size += count;
    framer->is_dry = count < wanted;
}

/* Passes over the rest of a line, and returns its size. */
static uint64_t skip_line(struct framer *framer)
{
    const size_t unit = unit_size(&framer->dialect.encoding);
    uint64_t skipped = 0;
    for (;;) {
        const size_t size = line_size(&framer->dialect.encoding, unread(framer));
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
                    framer->is_dry || unread(framer).size >= MAX_UNREAD, row))
        read_more(framer);
    const bool lacks_line_end = row->size == row->whole_size;
    if (row->size > MAX_ROW) {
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

void framer_keep_first_line(struct framer *framer, struct row *row)
{
    framer->used -= row->whole_size;
    framer->line -= row->lines - 1;
    *row = cut_line(&framer->dialect.encoding, unread(framer));
    framer->used += row->whole_size;
}

size_t framer_count_ahead(struct framer *framer, size_t most)
{
    size_t count = 0;
    for (size_t at = 0; count < most;) {
        const struct text_bytes rest = unread(framer);
        struct row row;
        if (cut_row(&framer->dialect, (struct text_bytes){rest.bytes + at, rest.size - at},
                    framer->is_dry, &row)) {
            if (row.whole_size == 0)
                break;
            count += !row.is_blank;
            at += row.whole_size;
        } else if (rest.size < READ_SIZE) {
            read_more(framer);
        } else {
            return most;
        }
    }
    return count;
}
