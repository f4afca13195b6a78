/* PBM, PGM and PPM, as text (P1 to P3) and as bytes (P4 to P6). */
#include <math.h>

#include "base/text.h"
#include "formats/codecs/decoding.h"

struct pnm {
    struct decoding *decoding;
    size_t at;
    bool is_text, is_bitmap;
    uint32_t max_value; /* The value of white. */
};

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool has_byte(const struct pnm *pnm)
{
    load_bytes(pnm->decoding, pnm->at, 1);
    return pnm->at < pnm->decoding->size;
}

static void skip_comment(struct pnm *pnm)
{
    const uint8_t *bytes = pnm->decoding->bytes;
    while (has_byte(pnm) && bytes[pnm->at] != '\n' && bytes[pnm->at] != '\r')
        pnm->at++;
}

static bool read_number(struct pnm *pnm, size_t max_digits, uint32_t *number)
{
    struct decoding *decoding = pnm->decoding;
    const uint8_t *bytes = decoding->bytes;
    while (has_byte(pnm) && (is_blank(bytes[pnm->at]) || bytes[pnm->at] == '#')) {
        if (bytes[pnm->at++] == '#')
            skip_comment(pnm);
    }
    if (pnm->at == decoding->size)
        return stop_as_truncated(decoding, "where a number should be");
    const size_t start = pnm->at;
    uint64_t value = 0;
    for (; has_byte(pnm) && pnm->at - start < max_digits; pnm->at++) {
        const unsigned digit = bytes[pnm->at] - (unsigned)'0';
        if (digit > 9 && (is_blank(bytes[pnm->at]) || bytes[pnm->at] == '#'))
            break;
        value = 10 * value + digit;
        if (digit > 9 || value > UINT32_MAX)
            return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                                 "the PNM has no usable number at byte %s", grouped(start).text);
    }
    *number = (uint32_t)value;
    return true;
}

static bool read_header(struct pnm *pnm)
{
    struct decoding *decoding = pnm->decoding;
    const int type = decoding->bytes[1] - '0';
    const bool is_colour = type % 3 == 0;
    pnm->is_text = type <= 3;
    pnm->is_bitmap = type % 3 == 1;
    uint32_t width = 0, height = 0;
    if (!read_number(pnm, SIZE_MAX, &width) || !read_number(pnm, SIZE_MAX, &height) ||
        (!pnm->is_bitmap && !read_number(pnm, SIZE_MAX, &pnm->max_value)))
        return false;
    if (pnm->max_value == 0 || pnm->max_value > UINT16_MAX)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the PNM's largest value is %s, not from 1 to 65,535",
                             grouped(pnm->max_value).text);
    if (has_byte(pnm) && decoding->bytes[pnm->at] == '#')
        skip_comment(pnm);
    pnm->at += pnm->at < decoding->size;
    const bool is_deep = pnm->max_value > UINT8_MAX;
    decoding->layout = (struct sample_layout){
        .model = is_colour ? MODEL_RGB : MODEL_GREY,
        .samples = is_colour ? 3 : 1,
        .bits = pnm->is_bitmap ? 1
                : is_deep      ? 16
                               : 8,
        .dtype = is_deep ? DTYPE_U16 : DTYPE_U8,
        .is_inverted = pnm->is_bitmap,
    };
    return begin_picture(decoding, width, height);
}

static bool read_sample(struct pnm *pnm, uint32_t *value)
{
    const uint8_t *bytes = pnm->decoding->bytes + pnm->at;
    if (!pnm->is_text) {
        *value = pnm->max_value > UINT8_MAX ? load_be16(bytes) : *bytes;
        pnm->at += pnm->max_value > UINT8_MAX ? 2 : 1;
    } else if (!read_number(pnm, pnm->is_bitmap ? 1 : SIZE_MAX, value)) {
        return false;
    }
    if (*value <= pnm->max_value)
        return true;
    /* Pillow refuses such a value in a text file, and clips it in a binary one. */
    if (pnm->is_text)
        return stop_decoding(pnm->decoding, RULE_IMAGE_CORRUPT,
                             "the PNM holds %u, above its largest value %u", *value,
                             pnm->max_value);
    image_report(pnm->decoding, RULE_IMAGE_FLAW, "the PNM holds %u, above its largest value %u",
                 *value, pnm->max_value);
    *value = pnm->max_value;
    return true;
}

/* Values of one byte are stretched up to 255, as in Pillow. Deeper values stay as they are. */
static bool read_row(struct pnm *pnm, size_t count, uint8_t *row)
{
    const size_t bits = pnm->decoding->layout.bits;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        if (!read_sample(pnm, &value))
            return false;
        if (bits == 16)
            store_le16(row + 2 * i, (uint16_t)value);
        else if (bits == 8)
            row[i] = (uint8_t)lrint((double)value / pnm->max_value * UINT8_MAX);
        else
            row[i / 8] = (uint8_t)((i % 8 ? row[i / 8] : 0) | value << (7 - i % 8));
    }
    return true;
}

void decode_pnm(struct decoding *decoding)
{
    struct pnm pnm = {.decoding = decoding, .at = 2, .max_value = 1};
    if (!read_header(&pnm))
        return;
    const struct picture *picture = &decoding->image->picture;
    const size_t count = picture->width * decoding->layout.samples;
    const size_t row_size = samples_size(&decoding->layout, picture->width);
    const bool is_ready = !pnm.is_text && (pnm.is_bitmap || pnm.max_value == UINT8_MAX);
    const size_t least_row_size =
        is_ready ? row_size : count * (!pnm.is_text && pnm.max_value > UINT8_MAX ? 2 : 1);
    if (least_row_size * picture->height > decoding->size - pnm.at) {
        stop_as_truncated(decoding, "inside its image data");
        return;
    }
    uint8_t *row = decoding_buffer(decoding, &decoding->decoder->row, row_size);
    for (size_t y = 0; row && y < picture->height; y++) {
        if (!is_ready && !read_row(&pnm, count, row))
            return;
        if (!add_pixels(decoding, is_ready ? decoding->bytes + pnm.at + y * row_size : row,
                        picture->width))
            return;
    }
}
