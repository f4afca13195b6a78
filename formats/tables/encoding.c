#include "formats/tables/encoding.h"

#include <errno.h>

#include "base/text.h"

#define REPLACEMENT "\xef\xbf\xbd"

enum {
    UTF16_LOOK = 4096,
    MOST_GROWTH = 3,
};

static bool is_ascii(struct text_bytes text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.bytes[i];
    return bits < 0x80;
}

/* A few stray bytes do not make UTF-8 another encoding. */
static bool is_mostly_utf8(struct text_bytes text)
{
    size_t high = 0;
    size_t stray = 0;
    for (size_t at = 0; at < text.size; at++)
        high += text.bytes[at] >= 0x80;
    for (size_t at = 0; (at += utf8_prefix_size(text.bytes + at, text.size - at)) < text.size; at++)
        stray++;
    return 8 * stray <= high;
}

static bool is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool is_narrow_kana(uint8_t byte)
{
    return byte >= 0xa1 && byte <= 0xdf;
}

/* An accented letter and the one after it also make a kanji, but a rare one; and a curly quote
 * makes a common one, but in the middle of a Latin word. */
static enum encoding guess_code_page(struct text_bytes text)
{
    int64_t score = 0;
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = text.bytes[at];
        const uint8_t before = at > 0 ? text.bytes[at - 1] : 0;
        const uint8_t after = at + 1 < text.size ? text.bytes[at + 1] : 0;
        if (byte < 0x80)
            continue;
        if (is_narrow_kana(byte)) {
            score += is_narrow_kana(before) || is_narrow_kana(after) ? 1 : -1;
        } else if (after < 0x40 || byte == 0x80) {
            score -= 2;
        } else {
            const bool is_in_word = is_letter(before) && is_letter(after);
            score += is_in_word ? -1 : byte < 0xa0 ? 2 : after < 0x80 ? -1 : 0;
            at++;
        }
    }
    return score > 0 ? ENCODING_SHIFT_JIS : ENCODING_WESTERN;
}

enum encoding detect_encoding(const uint8_t *head, size_t size, size_t *bom_size)
{
    *bom_size = 0;
    if (size >= 3 && memcmp(head, BYTE_ORDER_MARK, 3) == 0) {
        *bom_size = 3;
        return ENCODING_UTF8;
    }
    size_t plain[ENCODINGS] = {0};
    for (enum encoding wide = ENCODING_UTF16_LE; size >= 2 && wide < ENCODINGS; wide++) {
        if (unit_at(wide, head) == 0xfeff) {
            *bom_size = 2;
            return wide;
        }
        for (size_t at = 0; at + 1 < min_u64(size, UTF16_LOOK); at += 2)
            plain[wide] += unit_at(wide, head + at) >= '\t' && unit_at(wide, head + at) <= '~';
    }
    const enum encoding wide =
        plain[ENCODING_UTF16_BE] > plain[ENCODING_UTF16_LE] ? ENCODING_UTF16_BE : ENCODING_UTF16_LE;
    if (4 * plain[wide] > min_u64(size, UTF16_LOOK))
        return wide;
    /* The last character may be cut. */
    const struct text_bytes text = {head, size};
    const bool is_utf8 = size - utf8_prefix_size(head, size) < 4 || is_mostly_utf8(text);
    return is_utf8 ? ENCODING_UTF8 : guess_code_page(text);
}

void print_encoded(struct buffer *out, enum encoding encoding, const char *text)
{
    for (; *text; text++) {
        const uint8_t unit[] = {0, (uint8_t)*text, 0};
        buffer_append(out, unit + (encoding != ENCODING_UTF16_BE), unit_size(encoding));
    }
}

static iconv_t converter_for(struct transcoder *transcoder, enum encoding encoding)
{
    static const char *const names[] = {"UTF-8", "CP932", "CP1252", "UTF-16LE", "UTF-16BE"};
    if (!transcoder->converters[encoding] && !transcoder->lacks_converter) {
        iconv_t converter = iconv_open("UTF-8", names[encoding]);
        transcoder->lacks_converter = (intptr_t)converter == -1;
        transcoder->converters[encoding] = transcoder->lacks_converter ? NULL : converter;
    }
    return transcoder->converters[encoding];
}

struct text_bytes transcode(struct transcoder *transcoder, enum encoding encoding,
                            struct text_bytes row)
{
    if (unit_size(encoding) == 1 && is_ascii(row))
        return row;
    /* The start of the file may have been plain ASCII, which says nothing. */
    if (encoding == ENCODING_UTF8 && is_mostly_utf8(row))
        return row;
    encoding = encoding == ENCODING_UTF8 ? guess_code_page(row) : encoding;

    iconv_t converter = converter_for(transcoder, encoding);
    size_t room = MOST_GROWTH * row.size + 1;
    char *const start = buffer_reuse(&transcoder->text, room);
    if (!converter || !start)
        return (struct text_bytes){row.bytes, 0};
    char *in = (char *)row.bytes;
    char *out = start;
    while (iconv(converter, &in, &row.size, &out, &room) == (size_t)-1 && errno != E2BIG) {
        const size_t skipped = min_u64(unit_size(encoding), row.size);
        in += skipped;
        row.size -= skipped;
        out = mempcpy(out, REPLACEMENT, strlen(REPLACEMENT));
        room -= strlen(REPLACEMENT);
    }
    return (struct text_bytes){(const uint8_t *)start, (size_t)(out - start)};
}

void transcoder_free(struct transcoder *transcoder)
{
    for (size_t i = 0; i < ENCODINGS; i++) {
        if (transcoder->converters[i])
            iconv_close(transcoder->converters[i]);
    }
    buffer_free(&transcoder->text);
}
