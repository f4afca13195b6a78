#include "base/encoding.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "base/words.h"

#define UTF8 "UTF-8"

enum {
    MAX_GROWTH = 12, /* One byte of TSCII can stand for four Tamil characters. */
};

struct text_encoding encoding_of_text(struct span text, const struct text_encoding *given,
                                      size_t *mark_size)
{
    static const struct {
        const char *mark;
        size_t size;
        struct text_encoding encoding;
    } marks[] = {
        {BYTE_ORDER_MARK, 3, {UTF8, 0, false}},     {"\xff\xfe\0\0", 4, {"UTF-32LE", 2, false}},
        {"\0\0\xfe\xff", 4, {"UTF-32BE", 2, true}}, {UTF16LE_MARK, 2, {"UTF-16LE", 1, false}},
        {"\xfe\xff", 2, {"UTF-16BE", 1, true}},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        *mark_size = marks[i].size;
        if (span_size(text) >= *mark_size && memcmp(text.at, marks[i].mark, *mark_size) == 0)
            return marks[i].encoding;
    }
    *mark_size = 0;
    return given ? *given : (struct text_encoding){0};
}

void print_encoded(struct buffer *out, const struct text_encoding *encoding, const char *text)
{
    for (; *text; text++) {
        uint8_t unit[sizeof(uint32_t)] = {0};
        unit[encoding->is_big_endian ? unit_size(encoding) - 1 : 0] = (uint8_t)*text;
        buffer_append(out, unit, unit_size(encoding));
    }
}

static bool open_converter(struct text_decoder *decoder, const char *name)
{
    if (!decoder->converter) {
        iconv_t converter = iconv_open(UTF8, name);
        decoder->converter = (intptr_t)converter == -1 ? NULL : converter;
    }
    return decoder->converter != NULL;
}

bool decode_to_utf8(struct text_decoder *decoder, const struct text_encoding *encoding,
                    struct span *text)
{
    if (!encoding_is_named(encoding))
        return true;
    size_t left = span_size(*text);
    if (strcmp(encoding->name, UTF8) == 0) {
        text->end = text->at + utf8_prefix_size(text->at, left);
        return span_size(*text) == left;
    }
    size_t room = MAX_GROWTH * (left + 1);
    char *const start = buffer_reuse(&decoder->text, room);
    if (!start || !open_converter(decoder, encoding->name)) {
        decoder->text.failed = true;
        text->end = text->at;
        return true;
    }
    char *in = (char *)text->at;
    char *out = start;
    const bool is_valid = iconv(decoder->converter, &in, &left, &out, &room) != (size_t)-1;
    /* Some converters hold a letter back, in case an accent follows. */
    if (unit_size(encoding) == 1)
        iconv(decoder->converter, NULL, NULL, &out, &room);
    *text = span_of(start, (size_t)(out - start));
    return is_valid;
}

bool encode_from_utf8(const char *encoding, struct span *text, struct buffer *room)
{
    size_t left = span_size(*text);
    size_t space = left;
    char *in = (char *)text->at;
    char *out = buffer_reuse(room, space);
    iconv_t converter = iconv_open(encoding, UTF8);
    if ((intptr_t)converter == -1)
        return false;
    const bool is_encoded = out && iconv(converter, &in, &left, &out, &space) != (size_t)-1;
    iconv_close(converter);
    *text = (struct span){room->data, (const uint8_t *)out};
    return is_encoded;
}

void text_decoder_free(struct text_decoder *decoder)
{
    if (decoder->converter)
        iconv_close(decoder->converter);
    buffer_free(&decoder->text);
}

/* True if ASCII text, written in the encoding's units, decodes to itself. The text ends with the
 * sequences that make ISO 2022 and UTF-7 give other meanings to ASCII bytes. */
static bool keeps_ascii(struct text_decoder *decoder, const struct text_encoding *encoding)
{
    static const char ascii[] = "\t\n\r \",;09+-\x1b$B\x1b$)A\x1b$)C";
    struct buffer units = {0};
    print_encoded(&units, encoding, ascii);
    decoder->text.failed |= units.failed;
    struct span text = span_of(units.data, units.size);
    const bool is_kept = decode_to_utf8(decoder, encoding, &text) && span_is(text, ascii);
    buffer_free(&units);
    return is_kept;
}

static bool find_units(struct text_decoder *decoder, struct text_encoding *encoding)
{
    for (encoding->unit_bits = 0; encoding->unit_bits <= 2; encoding->unit_bits++) {
        for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
            encoding->is_big_endian = is_big_endian;
            if (keeps_ascii(decoder, encoding))
                return true;
        }
    }
    return false;
}

bool encoding_named(const char *name, struct text_encoding *encoding, struct error *err)
{
    struct text_encoding named = {0};
    const bool is_utf8 = is_one_of_any_case(name, WORDS(UTF8, "utf8"));
    snprintf(named.name, sizeof named.name, "%s", is_utf8 ? UTF8 : name);
    /* iconv takes an empty name for the locale's encoding, and drops text if given //IGNORE. */
    const bool is_plain = *name && !strchr(name, '/') && strlen(name) < sizeof named.name;
    struct text_decoder decoder = {0};
    if (!is_plain || !open_converter(&decoder, named.name))
        return !is_plain || errno == EINVAL
                   ? fail(err, "it must be a name that `iconv -l` lists, such as gbk, cp932, "
                               "cp949, cp1252 or utf-16le")
                   : fail_errno(err, "cannot load the encoding");
    const bool has_units = find_units(&decoder, &named);
    const bool has_memory = !decoder.text.failed;
    text_decoder_free(&decoder);
    if (!has_memory)
        return fail_memory(err);
    if (!has_units)
        return fail(err,
                    "rows cannot be told apart in this encoding, which gives other meanings to "
                    "ASCII bytes; convert the file with `iconv -f %s -t UTF-8` first",
                    name);
    *encoding = named;
    return true;
}
