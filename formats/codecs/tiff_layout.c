/* Works out from a TIFF's tags how its samples are laid out, and whether Pillow can read them. */
#include "formats/codecs/tiff_file.h"

#include <stdio.h>

#include "base/text.h"

enum {
    UNDECLARED = -1,
};

struct tags {
    unsigned codec, photometric, format;
    size_t bits, samples;
    size_t colours; /* The samples that the colour model needs. */
    int extra;      /* What the first further sample is: an EXTRASAMPLE_ value, or UNDECLARED. */
    bool is_planar, is_big_endian;
};

static struct tags read_tags(const struct tiff_file *file)
{
    TIFF *tiff = file->tiff;
    struct tags tags = {
        .codec = short_tag(tiff, TIFFTAG_COMPRESSION),
        .photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC),
        .format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT),
        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
        .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
        .is_planar = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
        .is_big_endian = TIFFIsBigEndian(tiff),
    };
    tags.colours =
        tags.photometric == PHOTOMETRIC_SEPARATED                                               ? 4
        : tags.photometric == PHOTOMETRIC_PALETTE || tags.photometric <= PHOTOMETRIC_MINISBLACK ? 1
                                                                                                : 3;
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    tags.extra = extra_count > 0 && !file->has_undeclared_samples ? extras[0] : UNDECLARED;
    return tags;
}

/* libtiff repairs some tags without a message, where Pillow raises an exception. This looks at the
 * tags as they are stored. libtiff has read them, so they need no load_bytes(). */
static bool check_stored_tags(const struct tiff_file *file, const struct tags *tags)
{
    struct decoding *decoding = file->decoding;
    const bool is_big_endian = tags->is_big_endian;
    size_t at = TIFFCurrentDirOffset(file->tiff);
    if (TIFFIsBigTIFF(file->tiff) || at > decoding->size - 2)
        return true;
    size_t count = load_number(decoding->bytes + at, 2, is_big_endian);
    for (at += 2; count > 0 && decoding->size - at >= TIFF_ENTRY_SIZE; count--) {
        const uint8_t *entry = decoding->bytes + at;
        const uint32_t tag = load_number(entry, 2, is_big_endian);
        const uint32_t type = load_number(entry + 2, 2, is_big_endian);
        const bool is_needed = (tag >= TIFFTAG_IMAGEWIDTH && tag <= TIFFTAG_COMPRESSION) ||
                               tag == TIFFTAG_PHOTOMETRIC || tag == TIFFTAG_SAMPLESPERPIXEL ||
                               (tag == TIFFTAG_ROWSPERSTRIP && tags->codec == COMPRESSION_NONE);
        const bool is_whole = type == TIFF_SHORT || type == TIFF_LONG || type == TIFF_SBYTE ||
                              type == TIFF_SSHORT || type == TIFF_SLONG || type == TIFF_LONG8;
        if (is_needed && !is_whole)
            image_report(decoding, RULE_IMAGE_UNLOADABLE,
                         "the TIFF's tag %u has the type %u, which Pillow refuses", tag, type);
        const uint32_t value = load_number(entry + 8, type == TIFF_SHORT ? 2 : 4, is_big_endian);
        if (tag == TIFFTAG_PHOTOMETRIC && value == PHOTOMETRIC_PALETTE &&
            tags->photometric != PHOTOMETRIC_PALETTE)
            return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                                 "the TIFF is a palette image, but has no readable palette");
        at += TIFF_ENTRY_SIZE;
    }
    return true;
}

/* The next three functions describe which TIFFs Pillow 13 was observed to open. */

static bool pillow_has_codec(unsigned codec)
{
    static const uint16_t codecs[] = {
        COMPRESSION_NONE,          COMPRESSION_CCITTRLE,  COMPRESSION_CCITTFAX3,
        COMPRESSION_CCITTFAX4,     COMPRESSION_LZW,       COMPRESSION_OJPEG,
        COMPRESSION_JPEG,          COMPRESSION_CCITTRLEW, COMPRESSION_PACKBITS,
        COMPRESSION_THUNDERSCAN,   COMPRESSION_DEFLATE,   COMPRESSION_LZMA,
        COMPRESSION_ADOBE_DEFLATE, COMPRESSION_ZSTD,
    };
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (codecs[i] == codec)
            return true;
    }
    return false;
}

static bool pillow_has_grey(const struct tags *tags)
{
    const size_t bits = tags->bits;
    const bool is_black_zero = tags->photometric == PHOTOMETRIC_MINISBLACK;
    if (tags->format == SAMPLEFORMAT_IEEEFP)
        return bits == 32;
    if (tags->format == SAMPLEFORMAT_INT)
        return is_black_zero && (bits == 8 || bits == 16 || bits == 32);
    if (tags->format != SAMPLEFORMAT_UINT)
        return false;
    if (bits == 16)
        return is_black_zero || !tags->is_big_endian;
    return 8 % bits == 0 || ((bits == 12 || bits == 32) && is_black_zero && !tags->is_big_endian);
}

static bool pillow_has_layout(const struct tags *tags)
{
    /* In uncompressed planes, Pillow accepts no extra plane except the alpha of RGB. */
    if (tags->is_planar && tags->codec == COMPRESSION_NONE && tags->samples > tags->colours &&
        (tags->photometric != PHOTOMETRIC_RGB || tags->extra == EXTRASAMPLE_UNSPECIFIED ||
         tags->extra == EXTRASAMPLE_ASSOCALPHA))
        return false;
    const bool skips_planes = tags->is_planar && tags->extra == EXTRASAMPLE_UNSPECIFIED;
    const size_t extras = skips_planes ? 0 : tags->samples - tags->colours;
    const bool are_bytes = tags->bits == 8 && tags->format == SAMPLEFORMAT_UINT;
    const bool are_shorts = tags->bits == 16 && tags->format == SAMPLEFORMAT_UINT;
    const bool has_spare_byte =
        are_bytes && extras == 1 &&
        (tags->extra == EXTRASAMPLE_UNSPECIFIED || tags->extra == EXTRASAMPLE_UNASSALPHA);
    switch (tags->photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return extras == 0 && pillow_has_grey(tags);
    case PHOTOMETRIC_MINISBLACK:
        return extras == 0 ? pillow_has_grey(tags) : has_spare_byte;
    case PHOTOMETRIC_PALETTE:
        return extras == 0 ? 8 % tags->bits == 0 && tags->format == SAMPLEFORMAT_UINT
                           : has_spare_byte;
    case PHOTOMETRIC_RGB:
        return extras <= 1
                   ? are_bytes || are_shorts
                   : are_bytes && extras <= 3 && tags->extra != UNDECLARED && !tags->is_planar;
    case PHOTOMETRIC_SEPARATED:
        return extras == 0 ? are_bytes || are_shorts
                           : are_bytes && extras <= 2 && tags->extra == EXTRASAMPLE_UNSPECIFIED;
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
        return are_bytes;
    default:
        return false;
    }
}

/* Returns the dtype that holds the samples exactly, or DTYPE_COUNT if they are not decoded. */
static enum dtype dtype_of(const struct tags *tags)
{
    static const struct {
        unsigned format, bits;
        enum dtype dtype;
    } known[] = {
        {SAMPLEFORMAT_UINT, 1, DTYPE_U8},     {SAMPLEFORMAT_UINT, 2, DTYPE_U8},
        {SAMPLEFORMAT_UINT, 4, DTYPE_U8},     {SAMPLEFORMAT_UINT, 8, DTYPE_U8},
        {SAMPLEFORMAT_UINT, 12, DTYPE_U16},   {SAMPLEFORMAT_UINT, 16, DTYPE_U16},
        {SAMPLEFORMAT_UINT, 32, DTYPE_U32},   {SAMPLEFORMAT_UINT, 64, DTYPE_U64},
        {SAMPLEFORMAT_INT, 8, DTYPE_I32},     {SAMPLEFORMAT_INT, 16, DTYPE_I32},
        {SAMPLEFORMAT_INT, 32, DTYPE_I32},    {SAMPLEFORMAT_INT, 64, DTYPE_I64},
        {SAMPLEFORMAT_IEEEFP, 16, DTYPE_F16}, {SAMPLEFORMAT_IEEEFP, 32, DTYPE_F32},
        {SAMPLEFORMAT_IEEEFP, 64, DTYPE_F64},
    };
    const bool splits_bytes = tags->bits % 8 != 0 && tags->samples > 1;
    for (size_t i = 0; !splits_bytes && i < COUNT_OF(known); i++) {
        if (known[i].format == tags->format && known[i].bits == tags->bits)
            return known[i].dtype;
    }
    return DTYPE_COUNT;
}

static bool describe_palette(struct sample_layout *layout, TIFF *tiff)
{
    uint16_t *map[3];
    if (layout->dtype != DTYPE_U8 || layout->samples > 2 ||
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
static bool describe_samples(struct tiff_file *file, const struct tags *tags)
{
    struct sample_layout *layout = &file->decoding->layout;
    *layout = (struct sample_layout){
        .samples = tags->samples, .bits = tags->bits, .dtype = dtype_of(tags)};
    if (layout->dtype == DTYPE_COUNT ||
        (tags->photometric > PHOTOMETRIC_PALETTE && tags->photometric != PHOTOMETRIC_SEPARATED))
        return false;
    /* Only 8-bit samples form an ordinary picture, which may have alpha. Others are read as
     * bands. */
    const size_t extras = tags->samples - tags->colours;
    layout->has_alpha =
        layout->dtype == DTYPE_U8 && extras == 1 &&
        (tags->extra != EXTRASAMPLE_UNSPECIFIED || tags->photometric == PHOTOMETRIC_PALETTE);
    layout->is_premultiplied = layout->has_alpha && tags->extra == EXTRASAMPLE_ASSOCALPHA;
    layout->alpha_may_be_data = layout->has_alpha && !layout->is_premultiplied;
    if (tags->photometric == PHOTOMETRIC_PALETTE)
        return describe_palette(layout, file->tiff);
    if (layout->dtype != DTYPE_U8 || (extras > 0 && !layout->has_alpha))
        layout->model = MODEL_BANDS;
    else
        layout->model = tags->colours == 4   ? MODEL_CMYK
                        : tags->colours == 3 ? MODEL_RGB
                                             : MODEL_GREY;
    layout->is_inverted =
        layout->model == MODEL_GREY && tags->photometric == PHOTOMETRIC_MINISWHITE;
    return true;
}

static bool describe(struct tiff_file *file, struct tags tags)
{
    struct sample_layout *layout = &file->decoding->layout;
    if (tags.photometric == PHOTOMETRIC_YCBCR && tags.codec == COMPRESSION_JPEG &&
        !tags.is_planar && TIFFSetField(file->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        tags.photometric = PHOTOMETRIC_RGB;
    file->needs_conversion = tags.photometric == PHOTOMETRIC_YCBCR && tags.bits == 8;
    if (file->needs_conversion)
        *layout = (struct sample_layout){.model = MODEL_RGB, .samples = 4, .bits = 8};
    else if (!describe_samples(file, &tags))
        return false;
    layout->is_lossy = tags.codec == COMPRESSION_JPEG || tags.codec == COMPRESSION_OJPEG;
    return true;
}

bool tiff_describe(struct tiff_file *file)
{
    struct decoding *decoding = file->decoding;
    const struct tags tags = read_tags(file);
    if (tags.samples < tags.colours || tags.bits == 0)
        return stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                             "the TIFF has %zu sample%s of %zu bits, too few for colour model %u",
                             tags.samples, plural(tags.samples), tags.bits, tags.photometric);
    if (!check_stored_tags(file, &tags))
        return false;
    char kind[120];
    snprintf(kind, sizeof kind,
             "%zu sample%s of %zu bits, sample format %u, colour model %u and compression %u",
             tags.samples, plural(tags.samples), tags.bits, tags.format, tags.photometric,
             tags.codec);
    if (!pillow_has_codec(tags.codec) || !pillow_has_layout(&tags))
        image_report(decoding, RULE_IMAGE_UNLOADABLE, "Pillow cannot open a TIFF with %s", kind);
    if (!TIFFIsCODECConfigured((uint16_t)tags.codec) || !describe(file, tags))
        return stop_decoding(decoding, RULE_UNREAD_DATA, "a TIFF with %s is not decoded", kind);
    if (decoding->layout.model == MODEL_BANDS && tags.samples > tags.colours &&
        tags.extra == EXTRASAMPLE_UNSPECIFIED && pillow_has_layout(&tags))
        image_report(decoding, RULE_IMAGE_FLAW, "Pillow reads only %zu of the TIFF's %zu bands",
                     tags.colours, tags.samples);
    return true;
}
