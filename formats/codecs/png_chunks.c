#include "formats/codecs/png_chunks.h"

#include <ctype.h>
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"

/* Pillow's limits. */
#define MAX_INFLATED_CHUNK MIB
#define MAX_TEXT (64 * MIB)

enum {
    SIGNATURE_SIZE = 8,
    FRAME_SIZE = 12, /* A chunk's length, type and checksum. */
    CHECKSUM_SIZE = 4,
    HEADER_SIZE = 13,
    FRAME_CONTROL_SIZE = 26,
};

struct chunk {
    char type[5];
    struct span whole, body;
};

static bool is(const struct chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, 4) == 0;
}

static bool read_header(struct png *png, const struct chunk *chunk)
{
    struct decoding *decoding = png->decoding;
    static const struct {
        enum colour_model model;
        uint8_t samples, depths; /* Each allowed depth is a bit. */
    } types[] = {
        [0] = {MODEL_GREY, 1, 1 | 2 | 4 | 8 | 16},
        [2] = {MODEL_RGB, 3, 8 | 16},
        [3] = {MODEL_PALETTE, 1, 1 | 2 | 4 | 8},
        [4] = {MODEL_GREY, 2, 8 | 16},
        [6] = {MODEL_RGB, 4, 8 | 16},
    };
    if (!is(chunk, "IHDR") || span_size(chunk->body) != HEADER_SIZE)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the PNG does not start with its header");
    const uint8_t *body = chunk->body.at;
    const unsigned bits = body[8], type = body[9];
    if (type >= COUNT_OF(types) || !(types[type].depths & bits) || (bits & (bits - 1)))
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "PNG has no colour type %u with a depth of %u", type, bits);
    decoding->layout = (struct sample_layout){
        .model = types[type].model,
        .samples = types[type].samples,
        .bits = bits,
        .dtype = bits == 16 ? DTYPE_U16 : DTYPE_U8,
        .is_big_endian = true,
        .has_alpha = type >= 4,
    };
    png->width = load_be32(body);
    png->height = load_be32(body + 4);
    png->is_interlaced = body[12] != 0;
    png->header = span_of(decoding->bytes, SIGNATURE_SIZE + span_size(chunk->whole));
    /* Go on even under NEED_HEADER, because the orientation may be in the last chunk. */
    return begin_picture(decoding, png->width, png->height) || !decoding->has_stopped;
}

static void read_palette(struct sample_layout *layout, struct span body)
{
    layout->palette_count = min_u64(span_size(body) / 3, PALETTE_SIZE);
    for (size_t i = 0; i < layout->palette_count; i++)
        memcpy(layout->palette[i].rgb, body.at + 3 * i, 3);
}

static void read_transparency(struct sample_layout *layout, struct span body)
{
    if (layout->model == MODEL_PALETTE) {
        for (size_t i = 0; i < min_u64(span_size(body), PALETTE_SIZE); i++)
            layout->palette[i].is_transparent = body.at[i] != OPAQUE;
    } else if (!layout->has_alpha && span_size(body) >= 2 * layout->samples) {
        layout->has_key = true;
        for (size_t i = 0; i < layout->samples; i++)
            layout->key[i] = load_be16(body.at + 2 * i);
    }
}

static void skip_past(struct span *span, int end)
{
    const uint8_t *found = memchr(span->at, end, span_size(*span));
    span->at = found ? found + 1 : span->end;
}

/* Replaces the text by as much of it as inflates, up to one byte past the limit. */
static bool inflate_text(struct decoding *decoding, struct span *text)
{
    const size_t room = MAX_INFLATED_CHUNK + 1;
    uint8_t *out = decoding_buffer(decoding, &decoding->decoder->scratch, room);
    z_stream stream = {.next_in = text->at,
                       .avail_in = (uInt)span_size(*text),
                       .next_out = out,
                       .avail_out = room};
    if (!out || inflateInit(&stream) != Z_OK)
        return stop_without_memory(decoding);
    const int status = inflate(&stream, Z_SYNC_FLUSH);
    *text = span_of(out, stream.total_out);
    inflateEnd(&stream);
    return status != Z_MEM_ERROR || stop_without_memory(decoding);
}

/* ImageMagick's way to store EXIF: three lines of heading, then hexadecimal digits. */
static bool read_exif_in_hex(struct decoding *decoding, struct span text)
{
    for (int line = 0; line < 3; line++)
        skip_past(&text, '\n');
    uint8_t *exif = decoding_buffer(decoding, &decoding->decoder->row, span_size(text) / 2 + 1);
    if (!exif)
        return false;
    size_t digits = 0;
    unsigned value = 0;
    bool is_hex = true;
    for (size_t i = 0; i < span_size(text); i++) {
        const unsigned digit = text.at[i];
        if (digit <= ' ')
            continue;
        is_hex &= isxdigit((int)digit) != 0;
        value = value << 4 | ((digit & 15) + (digit > '9' ? 9 : 0));
        exif[digits++ / 2] = (uint8_t)value;
    }
    read_exif(decoding, exif, digits / 2);
    decoding->has_broken_exif |= !is_hex || digits % 2 != 0;
    return true;
}

static bool has_keyword(const struct chunk *chunk, const char *keyword)
{
    const size_t size = strlen(keyword) + 1;
    return span_size(chunk->body) >= size && memcmp(chunk->body.at, keyword, size) == 0;
}

static bool read_text(struct png *png, const struct chunk *chunk)
{
    struct decoding *decoding = png->decoding;
    struct span text = chunk->body;
    skip_past(&text, '\0');
    bool is_deflated = !is(chunk, "tEXt");
    if (is(chunk, "iTXt")) {
        is_deflated = span_size(text) > 0 && text.at[0] != 0;
        span_skip(&text, 2);
        skip_past(&text, '\0');
        skip_past(&text, '\0');
    } else if (is_deflated) {
        if (span_size(text) > 0 ? text.at[0] != 0 : is(chunk, "iCCP"))
            image_report(decoding, RULE_IMAGE_UNLOADABLE,
                         "the PNG's %s chunk names no known compression, which Pillow refuses",
                         chunk->type);
        span_skip(&text, 1);
    }
    if (is_deflated && !inflate_text(decoding, &text))
        return false;
    if (is_deflated && span_size(text) > MAX_INFLATED_CHUNK)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the PNG's %s chunk inflates past 1 MiB, which Pillow refuses",
                             chunk->type);
    png->text_size += span_size(text);
    if (png->text_size > MAX_TEXT)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the PNG holds more than 64 MiB of text, which Pillow refuses");
    if (has_keyword(chunk, "XML:com.adobe.xmp"))
        read_xmp(decoding, text.at, span_size(text));
    if (is(chunk, "tEXt") && has_keyword(chunk, "exif"))
        read_exif(decoding, text.at, span_size(text));
    if (has_keyword(chunk, "Raw profile type exif") && !png->has_exif)
        return read_exif_in_hex(decoding, text);
    return true;
}

/* Pillow verifies checksums only until the image data begin. */
static bool check_checksum(struct png *png, const struct chunk *chunk)
{
    const uint8_t *end = chunk->body.end;
    if (libdeflate_crc32(0, chunk->body.at - 4, span_size(chunk->body) + 4) == load_be32(end))
        return true;
    const struct grouped at = grouped((uint64_t)(chunk->whole.at - png->decoding->bytes));
    if (!png->data.at && !is(chunk, "IDAT"))
        return stop_decoding(png->decoding, RULE_IMAGE_CORRUPT,
                             "the PNG's %s chunk at byte %s has a wrong checksum", chunk->type,
                             at.text);
    png->has_wrong_data_checksum |= is(chunk, "IDAT");
    image_report(png->decoding, RULE_IMAGE_FLAW,
                 "the PNG's %s chunk at byte %s has a wrong checksum, but the pixels are intact",
                 chunk->type, at.text);
    return true;
}

/* Pillow parses these chunks although the pixels do not depend on them. */
static void check_size(struct decoding *decoding, const struct chunk *chunk)
{
    static const struct {
        char type[5];
        size_t least_size;
    } parsed[] = {
        {"IHDR", HEADER_SIZE}, {"acTL", 8}, {"cHRM", 32}, {"fcTL", FRAME_CONTROL_SIZE},
        {"fdAT", 4},           {"gAMA", 4}, {"pHYs", 9},  {"sRGB", 1},
    };
    const struct sample_layout *layout = &decoding->layout;
    const bool is_key = is(chunk, "tRNS") && layout->model != MODEL_PALETTE && !layout->has_alpha;
    size_t least_size = is_key ? 2 * layout->samples : 0;
    for (size_t i = 0; i < COUNT_OF(parsed); i++)
        least_size = is(chunk, parsed[i].type) ? parsed[i].least_size : least_size;
    if (span_size(chunk->body) < least_size)
        image_report(decoding, RULE_IMAGE_UNLOADABLE,
                     "the PNG's %s chunk has %zu of its %zu bytes, which Pillow refuses",
                     chunk->type, span_size(chunk->body), least_size);
}

/* An fcTL chunk before the image data describes them, so its frame must fill the picture. */
static bool frame_fits(const struct png *png, const uint8_t *control)
{
    const uint64_t width = load_be32(control + 4), height = load_be32(control + 8);
    return width + load_be32(control + 12) <= png->width &&
           height + load_be32(control + 16) <= png->height &&
           (png->data.at || (width == png->width && height == png->height));
}

/* Pillow checks the chunks of an animation up to the start of its second frame. */
static void check_frame(struct png *png, const struct chunk *chunk)
{
    const uint8_t *body = chunk->body.at;
    const bool is_misplaced =
        is(chunk, "fcTL") && span_size(chunk->body) >= FRAME_CONTROL_SIZE && !frame_fits(png, body);
    const bool lacks_control = is(chunk, "fdAT") && png->frame_chunks == 0;
    if (span_size(chunk->body) >= 4 &&
        (load_be32(body) != png->frame_chunks++ || is_misplaced || lacks_control))
        image_report(png->decoding, RULE_IMAGE_UNLOADABLE,
                     "the PNG's %s chunk is out of order, or its frame does not fit the picture",
                     chunk->type);
}

static bool read_chunk(struct png *png, const struct chunk *chunk)
{
    struct decoding *decoding = png->decoding;
    if (decoding->need != NEED_HEADER && !check_checksum(png, chunk))
        return false;
    if (!png->header.at)
        return read_header(png, chunk);
    check_size(decoding, chunk);
    if (is(chunk, "fcTL") || is(chunk, "fdAT"))
        check_frame(png, chunk);
    if (is(chunk, "tEXt") || is(chunk, "zTXt") || is(chunk, "iTXt") || is(chunk, "iCCP"))
        return read_text(png, chunk);
    if (is(chunk, "eXIf")) {
        read_exif(decoding, chunk->body.at, span_size(chunk->body));
        png->has_exif = true;
    } else if (png->data.at) {
        if (is(chunk, "IDAT") && png->data.end == chunk->whole.at)
            png->data.end = chunk->whole.end;
    } else if (is(chunk, "IDAT")) {
        png->data = chunk->whole;
    } else if (is(chunk, "PLTE") && decoding->layout.model == MODEL_PALETTE) {
        png->palette = chunk->whole;
        read_palette(&decoding->layout, chunk->body);
    } else if (is(chunk, "acTL") && span_size(chunk->body) >= 4) {
        png->frames_announced = load_be32(chunk->body.at);
    } else if (is(chunk, "tRNS")) {
        read_transparency(&decoding->layout, chunk->body);
    }
    return true;
}

static bool is_chunk_type(const uint8_t *type)
{
    for (size_t i = 0; i < 4; i++) {
        if ((type[i] | 0x20) < 'a' || (type[i] | 0x20) > 'z')
            return false;
    }
    return true;
}

static bool end_early(struct png *png, size_t at, bool is_cut)
{
    png->is_cut = is_cut;
    if (png->data.at) {
        image_report(png->decoding, RULE_IMAGE_FLAW,
                     "the PNG lacks its IEND chunk, but has all its pixels");
        return true;
    }
    if (is_cut)
        return stop_as_truncated(png->decoding, "before its image data");
    return stop_decoding(png->decoding, RULE_IMAGE_CORRUPT,
                         "the PNG has no chunk at byte %s, where one should be", grouped(at).text);
}

bool png_read_chunks(struct png *png)
{
    struct decoding *decoding = png->decoding;
    for (size_t at = SIGNATURE_SIZE;;) {
        const uint8_t *start = decoding->bytes + at;
        const size_t left = decoding->size - at;
        load_bytes(decoding, at, FRAME_SIZE - CHECKSUM_SIZE);
        const bool has_type = left >= FRAME_SIZE - CHECKSUM_SIZE;
        if (!has_type || !is_chunk_type(start + 4))
            return end_early(png, at, !has_type);
        const size_t size = load_be32(start), whole_size = size + FRAME_SIZE;
        struct chunk chunk = {0};
        memcpy(chunk.type, start + 4, 4);
        if (is(&chunk, "IEND") && left >= FRAME_SIZE)
            return png->data.at ||
                   stop_decoding(decoding, RULE_IMAGE_CORRUPT, "the PNG has no image data");
        if (is(&chunk, "fcTL") && png->data.at && png->frames_announced > 0) {
            note_animation(decoding);
            return true;
        }
        const bool lacks_only_checksum = whole_size > left && whole_size - CHECKSUM_SIZE <= left;
        if (lacks_only_checksum && !is(&chunk, "IDAT"))
            return end_early(png, at, true);
        if (whole_size > left)
            return stop_as_truncated(decoding, is(&chunk, "IDAT") ? "inside its image data"
                                                                  : "inside a chunk");
        chunk.whole = span_of(start, whole_size);
        chunk.body = span_of(start + 8, size);
        if (!is(&chunk, "IDAT"))
            load_bytes(decoding, at, whole_size);
        if (!read_chunk(png, &chunk))
            return false;
        at += whole_size;
    }
}
