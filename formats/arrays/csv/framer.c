#include "formats/arrays/csv/csv.h"

#include <inttypes.h>

#define MAX_LINE_END (2 * sizeof(uint32_t)) /* CR and LF in UTF-32. */
#define MAX_UNREAD (MAX_ROW + MAX_LINE_END)
#define MAX_COUNTED_AHEAD (256 * KIB)

static struct span unread(const struct framer *framer)
{
    const struct view view = stream_view(framer->stream, 0);
    return span_of(view.bytes, view.size);
}

/* At least doubles what is unread, so that a long row is scanned only a few times. */
static void read_more(struct framer *framer)
{
    const size_t size = span_size(unread(framer));
    stream_grow_view(framer->stream,
                     min_u64(max_u64(size, framer->stream->view_step), MAX_UNREAD - size));
}

/* Skips the rest of a line, and returns its size. */
static uint64_t skip_line(struct framer *framer)
{
    const size_t unit = unit_size(&framer->dialect.encoding);
    uint64_t skipped = 0;
    for (;;) {
        const size_t size = line_size(&framer->dialect.encoding, unread(framer));
        stream_skip(framer->stream, size);
        skipped += size;
        /* The line end stays unread, and is later taken as a blank row. */
        if (framer->stream->is_at_break || span_size(unread(framer)) >= unit)
            return skipped;
        read_more(framer);
    }
}

static void skip_long_row(struct framer *framer, const struct row *row, struct damage *damage)
{
    const uint64_t offset = framer->stream->offset;
    stream_skip(framer->stream, row->size);
    damage_set(damage, RULE_TOO_LARGE, row->size + skip_line(framer),
               "line %" PRIu64 ": the row is longer than the limit of 16 MiB", framer->line);
    damage->offset = offset;
    damage->stored_bytes *= stream_stored_ratio(framer->stream);
    framer->line += row->lines - 1;
}

/* The partial rows on both sides of the damage count as lost too. */
static bool take_damage(struct framer *framer, struct damage *damage)
{
    if (!stream_has_damage(framer->stream))
        return false;
    stream_pass_break(framer->stream, damage);
    damage->lost_bytes += skip_line(framer);
    return true;
}

enum framing_step framer_next(struct framer *framer, struct row *row, const uint8_t **bytes,
                              struct damage *damage)
{
    struct span text = unread(framer);
    while (!cut_row(&framer->dialect, text,
                    framer->stream->is_at_break || span_size(text) >= MAX_UNREAD, row)) {
        read_more(framer);
        text = unread(framer);
    }
    const bool lacks_line_end = row->size == row->whole_size;
    if (row->size > MAX_ROW) {
        skip_long_row(framer, row, damage);
        return FRAMED_DAMAGE;
    }
    if (lacks_line_end && take_damage(framer, damage))
        return FRAMED_DAMAGE;
    *bytes = text.at;
    stream_skip(framer->stream, row->whole_size);
    framer->line += row->lines;
    return row->whole_size > 0 ? FRAMED_ROW : FRAMED_END;
}

void framer_pass_line(struct framer *framer)
{
    skip_line(framer);
    stream_view(framer->stream, MAX_LINE_END);
    stream_skip(framer->stream, cut_line(&framer->dialect.encoding, unread(framer)).whole_size);
}

void framer_keep_first_line(struct framer *framer, struct row *row)
{
    stream_unskip(framer->stream, row->whole_size);
    framer->line -= row->lines - 1;
    *row = cut_line(&framer->dialect.encoding, unread(framer));
    stream_skip(framer->stream, row->whole_size);
}

size_t framer_count_ahead(struct framer *framer, size_t limit)
{
    size_t count = 0;
    for (size_t at = 0; count < limit;) {
        const struct span rest = unread(framer);
        struct row row;
        if (cut_row(&framer->dialect, (struct span){rest.at + at, rest.end},
                    framer->stream->is_at_break, &row)) {
            if (row.whole_size == 0)
                break;
            count += !row.is_blank;
            at += row.whole_size;
        } else if (span_size(rest) < MAX_COUNTED_AHEAD) {
            read_more(framer);
        } else {
            return limit;
        }
    }
    return count;
}
