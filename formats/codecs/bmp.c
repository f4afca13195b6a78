/* Windows and OS/2 bitmaps. */
#include <stdlib.h>

#include "base/text.h"
#include "formats/codecs/decoding.h"

enum {
    FILE_HEADER_SIZE = 14,
    OS2_HEADER_SIZE = 12,
    WINDOWS_HEADER_SIZE = 40,
    HEADER_SIZE_WITH_ALPHA = 56,
    MASKS_OFFSET = FILE_HEADER_SIZE + WINDOWS_HEADER_SIZE,
};

enum compression {
    PLAIN,
    RLE8,
    RLE4,
    BITFIELDS
};
enum escape {
    END_OF_ROW,
    END_OF_PICTURE,
    JUMP
};

struct bmp {
    struct decoding *decoding;
    size_t header_size, width, height, bits, colours, at;
    uint32_t compression;
    bool is_top_down;
    uint32_t masks[4]; /* Red, green, blue and alpha. */
    uint8_t *row;
    size_t x, y; /* Where the next run goes. */
};

static bool is_run_coded(const struct bmp *bmp)
{
    return bmp->compression == RLE8 || bmp->compression == RLE4;
}

static bool read_header(struct bmp *bmp)
{
    struct decoding *decoding = bmp->decoding;
    const uint8_t *header = decoding->bytes + FILE_HEADER_SIZE;
    const size_t size = bmp->header_size = load_le32(header);
    if (size != OS2_HEADER_SIZE && size != WINDOWS_HEADER_SIZE && size != 52 &&
        size != HEADER_SIZE_WITH_ALPHA && size != 64 && size != 108 && size != 124)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the BMP's header has %zu bytes, which loaders cannot read", size);
    if (decoding->size < FILE_HEADER_SIZE + size)
        return stop_as_truncated(decoding, "inside its header");
    bmp->at = load_le32(decoding->bytes + 10);
    if (size == OS2_HEADER_SIZE) {
        bmp->width = load_le16(header + 4);
        bmp->height = load_le16(header + 6);
        bmp->bits = load_le16(header + 10);
    } else {
        const int64_t height = (int32_t)load_le32(header + 8);
        bmp->width = load_le32(header + 4);
        bmp->height = (size_t)llabs(height);
        bmp->is_top_down = height < 0;
        bmp->bits = load_le16(header + 14);
        bmp->compression = load_le32(header + 16);
        bmp->colours = load_le32(header + 32);
    }
    const size_t bits = bmp->bits;
    const bool is_indexed = bits == 1 || bits == 4 || bits == 8;
    const bool is_direct = bits == 16 || bits == 24 || bits == 32;
    if ((bmp->compression == PLAIN && (is_indexed || is_direct)) ||
        (is_run_coded(bmp) && is_indexed) || (bmp->compression == BITFIELDS && is_direct))
        return true;
    return stop_decoding(
        decoding, RULE_IMAGE_CORRUPT,
        "the BMP has %zu bits a pixel and compression %u, which loaders cannot read", bits,
        bmp->compression);
}

static bool read_palette(struct bmp *bmp)
{
    struct sample_layout *layout = &bmp->decoding->layout;
    const size_t entry_size = bmp->header_size == OS2_HEADER_SIZE ? 3 : 4;
    const size_t start = FILE_HEADER_SIZE + bmp->header_size;
    const size_t count = bmp->colours ? bmp->colours : (size_t)1 << bmp->bits;
    if (count > PALETTE_SIZE)
        return stop_decoding(bmp->decoding, RULE_IMAGE_CORRUPT, "the BMP's palette has %s colours",
                             grouped(count).text);
    if (bmp->at > bmp->decoding->size || start + entry_size > bmp->decoding->size)
        return stop_as_truncated(bmp->decoding, "before its image data");
    if (bmp->at == 0 || bmp->at == start) /* Some writers leave the palette out of the offset. */
        bmp->at = start + count * entry_size;
    *layout = (struct sample_layout){
        .model = MODEL_PALETTE,
        .samples = 1,
        .bits = is_run_coded(bmp) ? 8 : bmp->bits,
        .has_grey_palette = true,
        .palette_count = min_u64(count, (bmp->decoding->size - start) / entry_size),
    };
    for (size_t i = 0; i < layout->palette_count; i++) {
        for (size_t c = 0; c < 3; c++) {
            layout->palette[i].rgb[c] = bmp->decoding->bytes[start + i * entry_size + 2 - c];
            layout->has_grey_palette &= layout->palette[i].rgb[c] == (count == 2 ? 255 * i : i);
        }
    }
    if (layout->has_grey_palette && count != 2 && layout->bits == 8)
        layout->model = MODEL_GREY;
    return true;
}

static bool is_one_byte(uint32_t mask, size_t bits)
{
    for (size_t shift = 0; shift < bits; shift += 8) {
        if (mask == 0xffU << shift)
            return true;
    }
    return false;
}

static bool read_masks(struct bmp *bmp)
{
    static const uint32_t of_555[4] = {0x7c00, 0x3e0, 0x1f}, of_565[4] = {0xf800, 0x7e0, 0x1f};
    static const uint32_t of_bytes[4] = {0xff0000, 0xff00, 0xff};
    struct decoding *decoding = bmp->decoding;
    uint32_t *masks = bmp->masks;
    size_t size = 0;
    if (bmp->compression == BITFIELDS)
        size = bmp->bits == 32 && bmp->header_size >= HEADER_SIZE_WITH_ALPHA ? 16 : 12;
    if (size > 0 && decoding->size < MASKS_OFFSET + size)
        return stop_as_truncated(decoding, "inside its header");
    if (size > 0)
        memcpy(masks, decoding->bytes + MASKS_OFFSET, size);
    if (size == 0 || (bmp->bits == 32 && all_zero((const uint8_t *)masks, sizeof bmp->masks)))
        memcpy(masks, bmp->bits == 16 ? of_555 : of_bytes, sizeof bmp->masks);
    if (bmp->at == 0)
        bmp->at = max_u64(FILE_HEADER_SIZE + bmp->header_size, size ? MASKS_OFFSET + size : 0);
    decoding->layout = (struct sample_layout){
        .model = MODEL_RGB, .samples = masks[3] ? 4 : 3, .bits = 8, .has_alpha = masks[3] != 0};
    bool are_usual = true;
    for (size_t c = 0; c < decoding->layout.samples; c++)
        are_usual &= is_one_byte(masks[c], bmp->bits);
    if (bmp->bits == 16)
        are_usual = memcmp(masks, of_555, 12) == 0 || memcmp(masks, of_565, 12) == 0;
    return are_usual ||
           stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                         "the BMP has the colour masks %x, %x and %x, which Pillow cannot read",
                         masks[0], masks[1], masks[2]);
}

static void split_colours(const struct bmp *bmp, const uint8_t *stored)
{
    const size_t samples = bmp->decoding->layout.samples, size = bmp->bits / 8;
    for (size_t c = 0; c < samples; c++) {
        const int shift = trailing_zeros(bmp->masks[c]);
        const uint32_t most = bmp->masks[c] >> shift;
        for (size_t x = 0; x < bmp->width; x++) {
            const uint8_t *pixel = stored + x * size;
            bmp->row[x * samples + c] =
                size == 2 ? (uint8_t)((load_le16(pixel) >> shift & most) * 255 / most)
                          : pixel[shift / 8];
        }
    }
}

static bool read_plain_rows(struct bmp *bmp)
{
    struct decoding *decoding = bmp->decoding;
    const size_t size = (bmp->width * bmp->bits + 7) / 8, stride = (size + 3) / 4 * 4;
    if (bmp->at + stride * (bmp->height - 1) + size > decoding->size)
        return stop_as_truncated(decoding, "inside its image data");
    for (size_t y = 0; y < bmp->height; y++) {
        const uint8_t *stored =
            decoding->bytes + bmp->at + stride * (bmp->is_top_down ? y : bmp->height - 1 - y);
        if (bmp->bits > 8)
            split_colours(bmp, stored);
        if (!add_pixels(decoding, bmp->bits > 8 ? bmp->row : stored, bmp->width))
            return false;
    }
    return true;
}

/* Advances by `count` pixels, which get palette index 0. */
static bool skip_pixels(struct bmp *bmp, size_t count)
{
    while (bmp->y < bmp->height && (count > 0 || bmp->x == bmp->width)) {
        const size_t step = min_u64(count, bmp->width - bmp->x);
        memset(bmp->row + bmp->x, 0, step);
        bmp->x += step;
        count -= step;
        if (bmp->x < bmp->width)
            break;
        bmp->x = 0;
        bmp->y++;
        if (!add_pixels(bmp->decoding, bmp->row, bmp->width))
            return false;
    }
    return true;
}

/* Drops pixels past the row's end. `step` is 0 to repeat one byte, or 1 to copy bytes. */
static void put_run(struct bmp *bmp, const uint8_t *bytes, size_t step, size_t count)
{
    for (size_t i = 0; i < count && bmp->x < bmp->width; i++) {
        bmp->row[bmp->x++] = bmp->compression == RLE8 ? bytes[i * step]
                                                      : bytes[i / 2 * step] >> (i % 2 ? 0 : 4) & 15;
    }
}

static bool read_run(struct bmp *bmp)
{
    struct decoding *decoding = bmp->decoding;
    if (bmp->at + 2 > decoding->size)
        return stop_as_truncated(decoding, "inside its image data");
    const uint8_t *code = decoding->bytes + bmp->at;
    size_t size = 0;
    if (code[0] == 0 && code[1] >= JUMP)
        size = code[1] == JUMP || bmp->compression == RLE8 ? code[1] : (code[1] + 1U) / 2;
    if (bmp->at + 2 + size > decoding->size)
        return stop_as_truncated(decoding, "inside its image data");
    bmp->at += 2 + size + size % 2;
    if (code[0] > 0)
        put_run(bmp, code + 1, 0, code[0]);
    else if (code[1] == END_OF_ROW)
        return skip_pixels(bmp, bmp->x ? bmp->width - bmp->x : 0);
    else if (code[1] == END_OF_PICTURE)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the BMP's image data end before the picture does");
    else if (code[1] == JUMP)
        return skip_pixels(bmp, code[2] + code[3] * bmp->width);
    else
        put_run(bmp, code + 2, 1, code[1]);
    const bool is_complete = bmp->y == bmp->height - 1 && bmp->x == bmp->width;
    return !is_complete || skip_pixels(bmp, 0);
}

static void read_runs(struct bmp *bmp)
{
    while (bmp->y < bmp->height) {
        if (!read_run(bmp))
            return;
    }
    if (bmp->is_top_down || !bmp->decoding->keeps_pixels)
        return;
    const size_t size = bmp->width * bmp->decoding->image->picture.channels;
    uint8_t *top = bmp->decoding->decoder->pixels.data, *bottom = top + (bmp->height - 1) * size;
    for (; top < bottom; top += size, bottom -= size) {
        memcpy(bmp->row, top, size);
        memcpy(top, bottom, size);
        memcpy(bottom, bmp->row, size);
    }
}

void decode_bmp(struct decoding *decoding)
{
    struct bmp bmp = {.decoding = decoding};
    if (!read_header(&bmp) || !(bmp.bits <= 8 ? read_palette(&bmp) : read_masks(&bmp)) ||
        !begin_picture(decoding, bmp.width, bmp.height))
        return;
    /* A few bytes of runs can skip any number of pixels. */
    if (is_run_coded(&bmp) &&
        !check_memory_request(decoding, picture_size(&decoding->image->picture)))
        return;
    bmp.row = decoding_buffer(decoding, &decoding->decoder->row, 4 * bmp.width);
    if (bmp.row && is_run_coded(&bmp))
        read_runs(&bmp);
    else if (bmp.row)
        read_plain_rows(&bmp);
}
