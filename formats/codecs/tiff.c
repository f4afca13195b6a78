/* Reads a TIFF's first page, and looks for further ones. */
#include "formats/codecs/tiff_file.h"

#define MAX_WHOLE_STRIP (4 * MIB)

enum {
    MAX_THUMBNAILS = 64, /* A pyramid of overviews and their masks has fewer. */
};

/* The picture is read in bands, each one block high. A block is a tile, a strip or a row. */
struct blocks {
    size_t width, height, planes, row_size;
    bool are_tiles, are_rows;
};

static struct blocks blocks_of(TIFF *tiff, const struct decoding *decoding)
{
    const struct picture *picture = &decoding->image->picture;
    struct blocks blocks = {
        .width = picture->width, .height = long_tag(tiff, TIFFTAG_ROWSPERSTRIP), .planes = 1};
    if (short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
        blocks.planes = decoding->layout.samples;
    blocks.are_tiles = TIFFIsTiled(tiff);
    if (blocks.are_tiles) {
        blocks.width = long_tag(tiff, TIFFTAG_TILEWIDTH);
        blocks.height = long_tag(tiff, TIFFTAG_TILELENGTH);
    }
    blocks.height = min_u64(blocks.height, picture->height);
    blocks.row_size = samples_size(&decoding->layout, blocks.width) / blocks.planes;
    return blocks;
}

static bool read_block(struct tiff_file *file, const struct blocks *blocks, size_t x, size_t y,
                       size_t plane, uint8_t *out, size_t size)
{
    TIFF *tiff = file->tiff;
    const uint32_t column = (uint32_t)x, row = (uint32_t)y;
    const uint16_t sample = (uint16_t)plane;
    const tmsize_t wanted = (tmsize_t)size;
    const uint32_t block = blocks->are_tiles ? TIFFComputeTile(tiff, column, row, 0, sample)
                                             : TIFFComputeStrip(tiff, row, sample);
    /* The library would read the file's header in place of a block that the tags do not list. */
    if (TIFFGetStrileOffset(tiff, block) == 0)
        return stop_decoding(file->decoding, RULE_IMAGE_CORRUPT,
                             "the TIFF has no image data for row %zu", y);
    if (blocks->are_rows)
        return tiff_check(file, TIFFReadScanline(tiff, out, row, sample) == 1);
    const tmsize_t got = blocks->are_tiles ? TIFFReadEncodedTile(tiff, block, out, wanted)
                                           : TIFFReadEncodedStrip(tiff, block, out, wanted);
    return tiff_check(file, got == wanted);
}

/* `band` holds its blocks from left to right, and the planes of each block in order. */
static bool add_band(struct decoding *decoding, const struct blocks *blocks, const uint8_t *band,
                     size_t rows)
{
    const size_t width = decoding->image->picture.width, plane_size = rows * blocks->row_size;
    const size_t size = decoding->layout.bits / 8;
    uint8_t *mixed = decoding->decoder->row.data;
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *from = band + y * blocks->row_size;
        for (size_t x = 0; x < width; x += blocks->width, from += blocks->planes * plane_size) {
            const size_t count = min_u64(blocks->width, width - x);
            for (size_t plane = 0; blocks->planes > 1 && plane < blocks->planes; plane++) {
                for (size_t i = 0; i < count; i++)
                    memcpy(mixed + (i * blocks->planes + plane) * size,
                           from + plane * plane_size + i * size, size);
            }
            if (!add_pixels(decoding, blocks->planes > 1 ? mixed : from, count))
                return false;
        }
    }
    return true;
}

static bool read_bands(struct tiff_file *file, struct blocks blocks)
{
    struct decoding *decoding = file->decoding;
    const struct picture *picture = &decoding->image->picture;
    blocks.are_rows = !blocks.are_tiles && blocks.planes == 1 &&
                      blocks.height * blocks.row_size > MAX_WHOLE_STRIP &&
                      TIFFScanlineSize64(file->tiff) == blocks.row_size;
    if (blocks.are_rows)
        blocks.height = 1;
    const size_t across = (picture->width + blocks.width - 1) / blocks.width;
    const size_t band_size = across * blocks.planes * blocks.height * blocks.row_size;
    if (!check_memory_request(decoding, band_size) ||
        !decoding_buffer(decoding, &decoding->decoder->scratch, band_size) ||
        !decoding_buffer(decoding, &decoding->decoder->row, blocks.planes * blocks.row_size))
        return false;
    uint8_t *band = decoding->decoder->scratch.data;
    for (size_t y = 0; y < picture->height; y += blocks.height) {
        const size_t rows = min_u64(blocks.height, picture->height - y);
        const size_t size = rows * blocks.row_size;
        for (size_t i = 0; i < across * blocks.planes; i++) {
            /* Some codecs silently leave gaps, which must not show an earlier image's pixels. */
            memset(band + i * size, 0, size);
            if (!read_block(file, &blocks, i / blocks.planes * blocks.width, y, i % blocks.planes,
                            band + i * size, size))
                return false;
        }
        if (!add_band(decoding, &blocks, band, rows))
            return false;
    }
    return true;
}

/* YCbCr, which may be subsampled, is left to the library's own conversion. */
static bool read_converted_bands(struct tiff_file *file, struct blocks blocks)
{
    struct decoding *decoding = file->decoding;
    const size_t width = decoding->image->picture.width, height = decoding->image->picture.height;
    const size_t band_size = 4 * width * blocks.height;
    char message[1024];
    TIFFRGBAImage reader;
    const uint64_t tile_size = blocks.are_tiles ? TIFFTileSize64(file->tiff) : 0;
    if (!check_memory_request(decoding, max_u64(band_size, tile_size)) ||
        !decoding_buffer(decoding, &decoding->decoder->scratch, band_size))
        return false;
    if (!TIFFRGBAImageBegin(&reader, file->tiff, 1, message))
        return stop_decoding(decoding, RULE_UNREAD_DATA, "the TIFF is not decoded: %s", message);
    reader.req_orientation = reader.orientation;
    uint32_t *band = BUFFER_ITEMS(&decoding->decoder->scratch, uint32_t);
    bool is_sound = true;
    for (size_t y = 0; is_sound && y < height; y += blocks.height) {
        const uint32_t rows = (uint32_t)min_u64(blocks.height, height - y);
        reader.row_offset = (int)y;
        is_sound = tiff_check(file, TIFFRGBAImageGet(&reader, band, (uint32_t)width, rows)) &&
                   add_pixels(decoding, (const uint8_t *)band, width * rows);
    }
    TIFFRGBAImageEnd(&reader);
    return is_sound;
}

static void read_orientation(struct decoding *decoding, TIFF *tiff)
{
    uint16_t orientation = 0;
    uint32_t size = 0;
    const uint8_t *xmp = NULL;
    if (TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation))
        decoding->exif_orientation = orientation;
    if (TIFFGetField(tiff, TIFFTAG_XMLPACKET, &size, &xmp) && xmp)
        read_xmp(decoding, xmp, size);
}

static bool read_page(struct tiff_file *file)
{
    struct decoding *decoding = file->decoding;
    TIFF *tiff = file->tiff;
    if (!tiff_describe(file))
        return false;
    read_orientation(decoding, tiff);
    if (!begin_picture(decoding, long_tag(tiff, TIFFTAG_IMAGEWIDTH),
                       long_tag(tiff, TIFFTAG_IMAGELENGTH)))
        return false;
    const struct blocks blocks = blocks_of(tiff, decoding);
    if (blocks.width == 0 || blocks.height == 0)
        return tiff_check(file, false);
    file->is_reading_data = true;
    file->has_run_out = false;
    file->error[0] = '\0';
    return file->needs_conversion ? read_converted_bands(file, blocks) : read_bands(file, blocks);
}

/* Returns whether the first page holds more than the one plane of it that is read. */
static bool has_hidden_planes(TIFF *tiff)
{
    const char *description = NULL;
    /* tifffile can store a stack's further pages behind the first, without tags for them. */
    return long_tag(tiff, TIFFTAG_IMAGEDEPTH) > 1 ||
           (TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) && description &&
            strstr(description, "\"truncated\": true"));
}

/* Thumbnails, overviews and transparency masks do not count as pages. */
static void look_for_pages(struct tiff_file *file)
{
    TIFF *tiff = file->tiff;
    uint16_t child_count = 0;
    const uint64_t *children = NULL;
    /* Camera files start with a thumbnail, and keep the picture in a directory below it. */
    bool has_more =
        has_hidden_planes(tiff) || (long_tag(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE &&
                                    TIFFGetField(tiff, TIFFTAG_SUBIFD, &child_count, &children));
    file->is_reading_data = false;
    for (int count = 0; !has_more && !TIFFLastDirectory(tiff); count++) {
        if (!TIFFReadDirectory(tiff)) {
            image_report(file->decoding, RULE_IMAGE_FLAW,
                         "the TIFF points to a further page, whose tags cannot be read");
            return;
        }
        has_more = count == MAX_THUMBNAILS ||
                   !(long_tag(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
    }
    if (has_more)
        image_report(file->decoding, RULE_IMAGE_PARTIAL,
                     "the TIFF has several pages, of which only the first is read");
}

void decode_tiff(struct decoding *decoding)
{
    struct tiff_file file;
    if (tiff_open(&file, decoding))
        read_page(&file);
    if (!decoding->has_stopped)
        look_for_pages(&file);
    tiff_close(&file);
}
