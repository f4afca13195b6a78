#include "formats/arrays/csv/splitter.h"

#include <limits.h>

#include "base/text.h"
#include "formats/arrays/csv/byte_search.h"
#include "formats/codecs/image.h"

/* libcsv grows its buffer by this much at a time. */
#define GROWTH (256 * KIB)
/* Turns quoting off, because no text has this control character. */
#define NO_QUOTE 0x01

enum {
    SHORT_CELL = 4, /* Up to this size, a loop copies a cell faster than library calls. */
};

/* Like buffer_reserve, but avoids the call while there is room. */
static inline void *make_room(struct buffer *buffer, size_t size)
{
    return buffer->capacity - buffer->size > size ? buffer->data + buffer->size
                                                  : buffer_reserve(buffer, size);
}

static void take_cell(void *bytes, size_t size, void *context)
{
    struct splitter *splitter = context;
    if (splitter->row_cells++ >= MAX_COLUMNS)
        return;
    const char *text = bytes;
    while (size > 0 && text[size - 1] == ' ')
        size--;
    while (size > 0 && *text == ' ')
        text++, size--;
    struct buffer *all = &splitter->text, *starts = &splitter->starts;
    char *const room = make_room(all, 2 * size + 1);
    if (!room || !make_room(starts, sizeof(uint32_t)))
        return;
    BUFFER_ITEMS(starts, uint32_t)[splitter_count(splitter)] = (uint32_t)all->size;
    starts->size += sizeof(uint32_t);
    char *out = room;
    const bool is_plain = size > SHORT_CELL && !splitter->row_has_zeros;
    if (is_plain)
        out = mempcpy(out, text, size);
    for (size_t i = 0; !is_plain && i < size; i++) {
        /* A zero byte would hide the rest of the cell. */
        if (text[i])
            *out++ = text[i];
        else
            out = stpcpy(out, "\\0");
    }
    *out++ = '\0';
    splitter->text.size += (size_t)(out - room);
}

bool splitter_decode(struct splitter *splitter, const struct dialect *dialect, const uint8_t *bytes,
                     const struct row *row, struct span *text)
{
    *text = span_of(bytes, row->size);
    if (encoding_is_named(&dialect->encoding) &&
        !decode_to_utf8(&splitter->decoder, &dialect->encoding, text))
        return false;
    /* Files that were concatenated have byte-order marks in the middle. */
    skip_byte_order_mark(text);
    return true;
}

/* True if the cell ends in the middle of a two-byte character, as in GBK or Shift_JIS. */
static bool ends_inside_character(const char *cell)
{
    bool is_inside = false;
    for (; *cell; cell++)
        is_inside = !is_inside && (uint8_t)*cell > 0x80;
    return is_inside;
}

/* Joins each cell of the last row that ends inside a character with the next cell, provided that
 * the row then has `width` cells. */
static void rejoin_characters(struct splitter *splitter, size_t first, size_t width)
{
    const size_t end = splitter_count(splitter);
    size_t cuts = 0;
    for (size_t i = first; i + 1 < end; i++)
        cuts += ends_inside_character(splitter_cell(splitter, i));
    if (cuts == 0 || (width != ANY_WIDTH && splitter->row_cells - cuts != width))
        return;
    uint32_t *starts = BUFFER_ITEMS(&splitter->starts, uint32_t);
    char *text = (char *)splitter->text.data;
    size_t kept = first + 1;
    char *previous = text + starts[first];
    for (size_t i = first + 1; i < end; i++) {
        char *cell = text + starts[i];
        if (ends_inside_character(previous)) {
            char *joint = previous + strlen(previous);
            *joint = '|';
            cell = memmove(joint + 1, cell, strlen(cell) + 1);
        } else {
            starts[kept++] = starts[i];
        }
        previous = cell;
    }
    splitter->starts.size = kept * sizeof *starts;
    splitter->row_cells -= cuts;
}

static bool is_gap(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static bool names_image(struct span text)
{
    char name[NAME_MAX + 1];
    const size_t size = min_u64(span_size(text), NAME_MAX);
    *(char *)mempcpy(name, text.end - size, size) = '\0';
    return image_name_class(name) != NOT_AN_IMAGE_NAME;
}

/* The path ends with the first word that has an image's extension, or else before the last word. */
static const uint8_t *end_of_path(struct span line)
{
    const uint8_t *end = line.end;
    for (const uint8_t *at = line.at + 1; at <= line.end; at++) {
        if (is_gap(at[-1]) || (at < line.end && !is_gap(*at)))
            continue;
        if (names_image((struct span){line.at, at}))
            return at;
        end = at < line.end ? at : end;
    }
    return end;
}

static struct span without_gaps(struct span text)
{
    while (text.at < text.end && is_gap(*text.at))
        text.at++;
    while (text.at < text.end && is_gap(text.end[-1]))
        text.end--;
    return text;
}

static size_t split_path_and_label(struct splitter *splitter, struct span text)
{
    const struct span line = without_gaps(text);
    const struct span path = {line.at, end_of_path(line)};
    const struct span label = without_gaps((struct span){path.end, line.end});
    take_cell((void *)path.at, span_size(path), splitter);
    if (span_size(label) > 0)
        take_cell((void *)label.at, span_size(label), splitter);
    return splitter->row_cells;
}

/* Returns a bit for each byte that equals `byte`, in the block that starts at `first`. */
static inline uint64_t find_in_block(struct span text, size_t first, char byte)
{
    const size_t size = span_size(text);
    uint64_t bits = 0;
    if (size - first >= SEARCH_BLOCK) {
        UNROLL_ON_HOST
        for (size_t i = 0; i < SEARCH_BLOCK; i += VECTOR_SIZE)
            bits |= matching_bits((text_vector)(load_text(text.at + first + i) == byte)) << i;
    } else if (size >= VECTOR_SIZE) {
        for (size_t at = first; at < size; at += VECTOR_SIZE) {
            /* The last vector overlaps the one before it, so that it stays within the text. */
            const size_t from = min_u64(at, size - VECTOR_SIZE);
            bits |= matching_bits((text_vector)(load_text(text.at + from) == byte)) >>
                    (at - from) << (at - first);
        }
    } else {
        for (size_t i = 0; i < size; i++)
            bits |= (uint64_t)(text.at[i] == (uint8_t)byte) << i;
    }
    return bits;
}

/* Gives the same cells as libcsv, which is slower because it takes each byte through its states.
 * The text is copied once, and each cell is terminated where it lies. */
static void split_without_quotes(struct splitter *splitter, char delimiter, struct span text)
{
    const size_t size = span_size(text);
    const size_t room = min_u64(size + 1, MAX_COLUMNS - min_u64(splitter->row_cells, MAX_COLUMNS));
    char *const copy = make_room(&splitter->text, size + 1);
    uint32_t *const starts = make_room(&splitter->starts, room * sizeof *starts);
    if (!copy || !starts)
        return;
    memcpy(copy, text.at, size);
    const size_t offset = splitter->text.size;
    const uint8_t *start = text.at;
    size_t count = 0;
    for (size_t block = 0; block <= size; block += SEARCH_BLOCK) {
        uint64_t ends = find_in_block(text, block, delimiter);
        ends |= size - block < SEARCH_BLOCK ? UINT64_C(1) << (size - block) : 0;
        for (; ends; ends &= ends - 1) {
            const uint8_t *const end = text.at + block + trailing_zeros(ends);
            const struct span cell = without_gaps((struct span){start, end});
            copy[cell.end - text.at] = '\0';
            if (count < room)
                starts[count] = (uint32_t)(offset + (size_t)(cell.at - text.at));
            count++;
            start = end + 1;
        }
    }
    splitter->text.size += size + 1;
    splitter->starts.size += min_u64(count, room) * sizeof *starts;
    splitter->row_cells += count;
}

static void parse(struct splitter *splitter, const uint8_t *start, const uint8_t *end)
{
    const size_t size = (size_t)(end - start);
    splitter->text.failed |=
        csv_parse(&splitter->parser, start, size, take_cell, NULL, splitter) != size;
}

/* R quotes only a row's name and its label. This splits a long stretch without quotes in the middle
 * of a row, if libcsv agrees that it starts with a cell. Returns where libcsv must go on. */
static const uint8_t *split_middle(struct splitter *splitter, char delimiter, struct span text)
{
    const size_t half = span_size(text) / 2;
    const uint8_t *before = memrchr(text.at, '"', half);
    const uint8_t *after = memchr(text.at + half, '"', span_size(text) - half);
    const struct span plain = {before ? before : text.at, after ? after : text.end};
    if (span_size(plain) < SEARCH_BLOCK)
        return text.at;
    const uint8_t *first = memchr(plain.at, delimiter, span_size(plain));
    const uint8_t *last = memrchr(plain.at, delimiter, span_size(plain));
    if (!first || first == last)
        return text.at;
    parse(splitter, text.at, first);
    const size_t cells = splitter->row_cells;
    parse(splitter, first, first + 1);
    if (splitter->row_cells == cells)
        return first + 1;
    split_without_quotes(splitter, delimiter, (struct span){first + 1, last});
    return last + 1;
}

static void split_with_libcsv(struct splitter *splitter, char delimiter, struct span text,
                              const struct row *row)
{
    struct csv_parser *parser = &splitter->parser;
    if (!splitter->is_started) {
        csv_init(parser, 0);
        csv_set_blk_size(parser, GROWTH);
        splitter->is_started = true;
    }
    csv_set_delim(parser, (unsigned char)delimiter);
    csv_set_quote(parser, row->has_loose_quote ? NO_QUOTE : CSV_QUOTE);
    const bool is_plain_line = row->lines == 1 && !row->has_loose_quote && !splitter->row_has_zeros;
    if (is_plain_line && span_size(text) >= SEARCH_BLOCK)
        text.at = split_middle(splitter, delimiter, text);
    parse(splitter, text.at, text.end);
    csv_fini(parser, take_cell, NULL, splitter);
}

size_t splitter_split(struct splitter *splitter, const struct dialect *dialect, struct span text,
                      const struct row *row)
{
    splitter->row_cells = 0;
    splitter->row_has_zeros = span_size(text) > 0 && memchr(text.at, 0, span_size(text));
    if (dialect->is_path_list)
        return split_path_and_label(splitter, text);
    const size_t first = splitter_count(splitter);
    if (row->has_quotes || splitter->row_has_zeros || span_size(without_gaps(text)) == 0)
        split_with_libcsv(splitter, dialect->delimiter, text, row);
    else
        split_without_quotes(splitter, dialect->delimiter, text);
    if (dialect->rejoined_width && splitter->row_cells != dialect->rejoined_width &&
        utf8_prefix_size(text.at, span_size(text)) < span_size(text))
        rejoin_characters(splitter, first, dialect->rejoined_width);
    return splitter->row_cells;
}

size_t splitter_read(struct splitter *splitter, const struct dialect *dialect, const uint8_t *bytes,
                     const struct row *row)
{
    struct span text;
    splitter_clear(splitter);
    return splitter_decode(splitter, dialect, bytes, row, &text)
               ? splitter_split(splitter, dialect, text, row)
               : 0;
}

bool splitter_is_sound(const struct splitter *splitter, struct error *err)
{
    return !(splitter->text.failed || splitter->starts.failed || splitter->decoder.text.failed) ||
           fail_memory(err);
}

void splitter_free(struct splitter *splitter)
{
    if (splitter->is_started)
        csv_free(&splitter->parser);
    text_decoder_free(&splitter->decoder);
    buffer_free(&splitter->text);
    buffer_free(&splitter->starts);
}
