/* A TIFF's first page. */
#include "formats/images/tiff_file.h"

#define LARGEST_WHOLE_STRIP (4 * MIB)

/* The picture is read in bands, each one block high. A block is a tile, a strip or a row. */
struct blocks {
    size_t width, height, planes, row_size;
    bool are_tiles, are_rows;
};

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static bool describe_grey(struct sample_layout *layout, unsigned format, bool is_white_zero)
{
    const size_t bits = layout->bits;
    layout->model = MODEL_GREY;
    if (bits == 32)
        layout->dtype = format == SAMPLEFORMAT_IEEEFP ? DTYPE_F32 : DTYPE_I32;
    else if (bits > 8)
        layout->dtype = format == SAMPLEFORMAT_INT ? DTYPE_I32 : DTYPE_U16;
    else
        layout->is_inverted = is_white_zero; /* Pillow leaves deeper samples as they are. */
    if (layout->samples > 1)
        return layout->samples == 2 && bits == 8 && !is_white_zero && format == SAMPLEFORMAT_UINT;
    if (format == SAMPLEFORMAT_IEEEFP)
        return bits == 32;
    if (format == SAMPLEFORMAT_INT)
        return bits == 8 || bits == 16 || bits == 32;
    return format == SAMPLEFORMAT_UINT && (bits == 12 || 32 % bits == 0);
}

static bool describe_palette(struct sample_layout *layout, TIFF *tiff)
{
    uint16_t *map[3];
    if (8 % layout->bits != 0 || layout->samples > (layout->bits == 8 ? 2 : 1) ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return false;
    layout->model = MODEL_PALETTE;
    layout->palette_count = (size_t)1 << layout->bits;
    for (size_t i = 0; i < layout->palette_count; i++) {
        for (size_t c = 0; c < 3; c++)
            layout->palette[i].rgb[c] = map[c][i] >> 8;
    }
    return true;
}

/* Returns whether the samples can be read. */
static bool describe(const struct tiff_file *file, unsigned photometric)
{
    struct sample_layout *layout = &file->decoding->layout;
    TIFF *tiff = file->tiff;
    const unsigned format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    const unsigned extra = extra_count > 0 ? extras[0] : EXTRASAMPLE_UNSPECIFIED;
    const size_t colours = photometric == PHOTOMETRIC_SEPARATED ? 4
                           : photometric == PHOTOMETRIC_RGB     ? 3
                                                                : 1;
    layout->samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL);
    layout->bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
    if (layout->samples < colours || layout->samples > MOST_SAMPLES || layout->bits == 0)
        return false;
    layout->has_alpha = layout->samples > colours &&
                        (extra != EXTRASAMPLE_UNSPECIFIED || file->has_undeclared_samples);
    if (photometric == PHOTOMETRIC_MINISWHITE || photometric == PHOTOMETRIC_MINISBLACK)
        return describe_grey(layout, format, photometric == PHOTOMETRIC_MINISWHITE);
    if (photometric == PHOTOMETRIC_PALETTE)
        return describe_palette(layout, tiff);
    layout->model = colours == 4 ? MODEL_CMYK : MODEL_RGB;
    layout->is_premultiplied = layout->has_alpha && extra == EXTRASAMPLE_ASSOCALPHA;
    return colours > 1 && format == SAMPLEFORMAT_UINT && (layout->bits == 8 || layout->bits == 16);
}

static struct blocks blocks_of(TIFF *tiff, const struct decoding *decoding)
{
    const struct picture *picture = &decoding->image->picture;
    struct blocks blocks = {picture->width, long_tag(tiff, TIFFTAG_ROWSPERSTRIP), .planes = 1};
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
    if (blocks->are_rows)
        return tiff_check(file, TIFFReadScanline(tiff, out, row, sample) == 1);
    const tmsize_t got =
        blocks->are_tiles
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, column, row, 0, sample), out, wanted)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, row, sample), out, wanted);
    return tiff_check(file, got == wanted);
}

/* The band holds its blocks from the left, and the planes of each one after the other. */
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
                      blocks.height * blocks.row_size > LARGEST_WHOLE_STRIP &&
                      TIFFScanlineSize64(file->tiff) == blocks.row_size;
    if (blocks.are_rows)
        blocks.height = 1;
    const size_t across = (picture->width + blocks.width - 1) / blocks.width;
    const size_t band_size = across * blocks.planes * blocks.height * blocks.row_size;
    if (!check_proportion(decoding, band_size) ||
        !decoding_room(decoding, &decoding->decoder->scratch, band_size) ||
        !decoding_room(decoding, &decoding->decoder->row, blocks.planes * blocks.row_size))
        return false;
    uint8_t *band = decoding->decoder->scratch.data;
    for (size_t y = 0; y < picture->height; y += blocks.height) {
        const size_t rows = min_u64(blocks.height, picture->height - y);
        const size_t size = rows * blocks.row_size;
        for (size_t i = 0; i < across * blocks.planes; i++) {
            /* Some codecs leave gaps in silence, where another image must not show through. */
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
    char words[1024];
    TIFFRGBAImage reader;
    const uint64_t tile_size = blocks.are_tiles ? TIFFTileSize64(file->tiff) : 0;
    if (!check_proportion(decoding, max_u64(band_size, tile_size)) ||
        !decoding_room(decoding, &decoding->decoder->scratch, band_size))
        return false;
    if (!TIFFRGBAImageBegin(&reader, file->tiff, 1, words))
        return stop_decoding(decoding, RULE_UNCHECKED, "the TIFF is not decoded: %s", words);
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
    struct sample_layout *layout = &decoding->layout;
    TIFF *tiff = file->tiff;
    const uint16_t codec = short_tag(tiff, TIFFTAG_COMPRESSION);
    unsigned photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC);
    if (!TIFFIsCODECConfigured(codec))
        return stop_decoding(decoding, RULE_UNCHECKED,
                             "TIFF images with compression %u are not decoded", codec);
    if (photometric == PHOTOMETRIC_YCBCR && codec == COMPRESSION_JPEG &&
        short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        photometric = PHOTOMETRIC_RGB;
    if (photometric == PHOTOMETRIC_YCBCR)
        *layout = (struct sample_layout){.model = MODEL_RGB, .samples = 4, .bits = 8};
    else if (!describe(file, photometric))
        return stop_decoding(
            decoding, RULE_UNCHECKED,
            "TIFF images with %zu samples of %zu bits, sample format %u and colour "
            "model %u are not decoded",
            layout->samples, layout->bits, short_tag(tiff, TIFFTAG_SAMPLEFORMAT), photometric);
    layout->is_lossy = codec == COMPRESSION_JPEG || codec == COMPRESSION_OJPEG;
    read_orientation(decoding, tiff);
    if (!begin_picture(decoding, long_tag(tiff, TIFFTAG_IMAGEWIDTH),
                       long_tag(tiff, TIFFTAG_IMAGELENGTH)))
        return false;
    const struct blocks blocks = blocks_of(tiff, decoding);
    if (blocks.width == 0 || blocks.height == 0)
        return tiff_check(file, false);
    tiff_begin_data(file);
    return photometric == PHOTOMETRIC_YCBCR ? read_converted_bands(file, blocks)
                                            : read_bands(file, blocks);
}

void decode_tiff(struct decoding *decoding)
{
    struct tiff_file file;
    if (tiff_open(&file, decoding))
        read_page(&file);
    tiff_close(&file);
}
