#include "formats/arrays/csv/rows.h"

#include "formats/arrays/csv/byte_search.h"

#define END_OF_TEXT UINT32_MAX
#define DOS_END_OF_FILE 0x1a

struct scan {
    const uint8_t *bytes;
    size_t size;
    const struct text_encoding *encoding;
    size_t unit;
    unsigned delimiter;
};

static struct scan scan_of(struct span text, const struct text_encoding *encoding, char delimiter)
{
    return (struct scan){.bytes = text.at,
                         .size = span_size(text),
                         .encoding = encoding,
                         .unit = unit_size(encoding),
                         .delimiter = (unsigned)delimiter};
}

static unsigned peek(const struct scan *scan, size_t at)
{
    if (at + scan->unit > scan->size)
        return END_OF_TEXT;
    if (scan->unit == 1)
        return scan->bytes[at];
    /* A damaged UTF-32 unit must not be mistaken for END_OF_TEXT. */
    return (unsigned)min_u64(unit_at(scan->encoding, scan->bytes + at), END_OF_TEXT - 1);
}

static bool ends_line(unsigned unit)
{
    return unit == '\n' || unit == '\r' || unit == END_OF_TEXT;
}

static bool is_padding(const struct scan *scan, unsigned unit)
{
    return (unit == ' ' || unit == '\t') && unit != scan->delimiter;
}

static inline text_vector find_specials(const uint8_t *bytes)
{
    const text_vector text = load_text(bytes);
    return (text_vector)((text == '\n') | (text == '\r') | (text == '"'));
}

/* Skips the blocks that have no quote and no line end. */
static inline size_t skip_blocks(const struct scan *scan, size_t at)
{
    for (; at + SEARCH_BLOCK <= scan->size; at += SEARCH_BLOCK) {
        text_vector found = {0};
        UNROLL_ON_HOST
        for (size_t i = 0; i < SEARCH_BLOCK; i += VECTOR_SIZE)
            found |= find_specials(scan->bytes + at + i);
        if (matching_bits(found))
            break;
    }
    return at;
}

/* Returns the offset of the next quote or line end. */
static size_t next_special(const struct scan *scan, size_t at)
{
    if (scan->unit == 1) {
        for (at = skip_blocks(scan, at); at + VECTOR_SIZE <= scan->size; at += VECTOR_SIZE) {
            const uint64_t found = matching_bits(find_specials(scan->bytes + at));
            if (found)
                return at + (size_t)trailing_zeros(found);
        }
    }
    /* Only a unit whose low byte is one of the three is read as a whole. */
    const uint8_t *bytes = scan->bytes;
    const size_t unit = scan->unit, size = scan->size;
    const size_t low_byte = scan->encoding->is_big_endian ? unit - 1 : 0;
    for (; at + unit <= size; at += unit) {
        const uint8_t byte = bytes[at + low_byte];
        if (byte <= '"' && (byte == '"' || byte == '\n' || byte == '\r') && peek(scan, at) == byte)
            break;
    }
    return at;
}

static size_t after_line_end(const struct scan *scan, size_t at)
{
    if (peek(scan, at) == END_OF_TEXT)
        return scan->size;
    const bool is_pair = peek(scan, at) == '\r' && peek(scan, at + scan->unit) == '\n';
    return at + (is_pair ? 2 : 1) * scan->unit;
}

static bool starts_field(const struct scan *scan, size_t at)
{
    while (at > 0 && is_padding(scan, peek(scan, at - scan->unit)))
        at -= scan->unit;
    return at == 0 || peek(scan, at - scan->unit) == scan->delimiter;
}

/* Skips a quoted field, from its opening quote. A stray quote would pair with the next one in the
 * file, so a field of several lines counts only if a delimiter or line end follows it. `reach` gets
 * the furthest offset that was read. */
static size_t skip_quoted(const struct scan *scan, size_t at, struct row *row, size_t *reach)
{
    size_t first_break = 0;
    size_t breaks = 0;
    for (at = next_special(scan, at + scan->unit); peek(scan, at) != END_OF_TEXT;) {
        const bool is_quote = peek(scan, at) == '"';
        if (is_quote && peek(scan, at + scan->unit) != '"')
            break;
        if (!is_quote && breaks++ == 0)
            first_break = at;
        at = next_special(scan, is_quote ? at + 2 * scan->unit : after_line_end(scan, at));
    }
    const bool is_closed = peek(scan, at) == '"';
    for (at += is_closed ? scan->unit : 0; is_padding(scan, peek(scan, at));)
        at += scan->unit;
    *reach = at;
    const bool ends_field = ends_line(peek(scan, at)) || peek(scan, at) == scan->delimiter;
    if (is_closed && (ends_field || breaks == 0)) {
        row->has_loose_quote |= !ends_field;
        row->lines += breaks;
        return at;
    }
    row->is_unclosed = true;
    return breaks ? first_break : at;
}

static bool is_blank(const struct scan *scan, size_t size)
{
    size_t at = 0;
    for (; at < size; at += scan->unit) {
        const unsigned unit = peek(scan, at);
        if (unit != scan->delimiter && !is_padding(scan, unit) && unit != '"' &&
            unit != DOS_END_OF_FILE)
            break;
    }
    return at >= size;
}

bool cut_row(const struct dialect *dialect, struct span text, bool is_whole, struct row *row)
{
    const struct scan scan = scan_of(text, &dialect->encoding, dialect->delimiter);
    *row = (struct row){.lines = 1};
    size_t reach = 0;
    size_t at = next_special(&scan, 0);
    while (peek(&scan, at) == '"') {
        row->has_quotes = true;
        at = next_special(&scan, starts_field(&scan, at) ? skip_quoted(&scan, at, row, &reach)
                                                         : at + scan.unit);
    }
    row->whole_size = after_line_end(&scan, at);
    row->size = peek(&scan, at) == END_OF_TEXT ? span_size(text) : at;
    row->is_blank = !row->is_unclosed && is_blank(&scan, row->size);
    /* A line feed may still follow a carriage return at the end of the text. */
    return is_whole || peek(&scan, max_u64(reach, at) + scan.unit) != END_OF_TEXT;
}

size_t line_size(const struct text_encoding *encoding, struct span text)
{
    const struct scan scan = scan_of(text, encoding, 0);
    size_t at = next_special(&scan, 0);
    while (peek(&scan, at) == '"')
        at = next_special(&scan, at + scan.unit);
    return at;
}

struct row cut_line(const struct text_encoding *encoding, struct span text)
{
    const struct scan scan = scan_of(text, encoding, 0);
    const size_t size = line_size(encoding, text);
    return (struct row){size, after_line_end(&scan, size), .lines = 1, .has_loose_quote = true};
}
