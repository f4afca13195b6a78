/* Recognises each kind of image, and calls its decoder. */
#include "formats/codecs/image.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/codecs/decoding.h"
#include "formats/io/unsupported_type.h"

#define MAX_KEPT_BUFFER (64 * MIB)

struct kind {
    const char *name;
    void (*decode)(struct decoding *decoding);
    const char *loaded_names[2], *skipped_names[3];
    bool pillow_lacks_it;
};

enum kind_id {
    JPEG,
    PNG,
    WEBP,
    TIFF,
    BMP,
    PNM,
    GIF,
    HEIC,
    AVIF,
    JP2,
    JXL,
    PSD,
    PFM,
    QOI,
    NO_KIND
};

static const struct kind kinds[NO_KIND + 1] = {
    [JPEG] = {"JPEG", decode_jpeg, {".jpg", ".jpeg"}, .skipped_names = {".jfif", ".jpe", ".mpo"}},
    [PNG] = {"PNG", decode_png, {".png"}, .skipped_names = {".apng"}},
    [WEBP] = {"WebP", decode_webp, .loaded_names = {".webp"}},
    [TIFF] = {"TIFF", decode_tiff, .loaded_names = {".tif", ".tiff"}},
    [BMP] = {"BMP", decode_bmp, .loaded_names = {".bmp"}},
    [PNM] = {"PNM", decode_pnm, {".ppm", ".pgm"}, .skipped_names = {".pbm", ".pnm"}},
    [GIF] = {"GIF", decode_gif, .skipped_names = {".gif"}},
    [HEIC] = {"HEIC", .skipped_names = {".heic", ".heif"}, .pillow_lacks_it = true},
    [AVIF] = {"AVIF", .skipped_names = {".avif"}},
    [JP2] = {"JPEG 2000", .skipped_names = {".jp2", ".j2k", ".jpx"}},
    [JXL] = {"JPEG XL", .skipped_names = {".jxl"}, .pillow_lacks_it = true},
    [PSD] = {"Photoshop", .skipped_names = {".psd"}},
    [PFM] = {"PFM", .skipped_names = {".pfm"}},
    [QOI] = {"QOI", .skipped_names = {".qoi"}},
};

#define HOLDS(offset, text) holds(head, size, offset, text, sizeof(text) - 1)

static bool holds(const uint8_t *head, size_t size, size_t offset, const char *text, size_t length)
{
    return size >= offset + length && memcmp(head + offset, text, length) == 0;
}

/* Two letters are weak evidence, so the second header's size must be plausible too. */
static bool is_bmp(const uint8_t *head, size_t size)
{
    return HOLDS(0, "BM") && HOLDS(15, "\0\0\0") && head[14] >= 12;
}

static bool is_netpbm(const uint8_t *head, size_t size, uint8_t first, uint8_t last)
{
    return size >= 3 && head[0] == 'P' && head[1] >= first && head[1] <= last &&
           (head[2] == ' ' || (head[2] >= '\t' && head[2] <= '\r'));
}

static enum kind_id kind_by_brand(const uint8_t *head, size_t size)
{
    const size_t end = min_u64(load_be32(head), min_u64(size, 64));
    enum kind_id kind = NO_KIND;
    for (size_t at = 8; at < end; at += 4) {
        if (HOLDS(at, "avif") || HOLDS(at, "avis"))
            return AVIF;
        if (HOLDS(at, "hei") || HOLDS(at, "hev") || HOLDS(at, "mif1") || HOLDS(at, "msf1"))
            kind = HEIC;
    }
    return kind;
}

static enum kind_id kind_by_content(const uint8_t *head, size_t size)
{
    if (HOLDS(0, "\xff\xd8\xff"))
        return JPEG;
    if (HOLDS(0, "\x89PNG\r\n\x1a\n"))
        return PNG;
    if (HOLDS(0, "RIFF") && HOLDS(8, "WEBP"))
        return WEBP;
    if (HOLDS(0, "II*\0") || HOLDS(0, "MM\0*") || HOLDS(0, "II+\0") || HOLDS(0, "MM\0+"))
        return TIFF;
    if (is_bmp(head, size))
        return BMP;
    if (is_netpbm(head, size, '1', '6'))
        return PNM;
    if (is_netpbm(head, size, 'f', 'f'))
        return PFM;
    if (HOLDS(0, "GIF87a") || HOLDS(0, "GIF89a"))
        return GIF;
    if (HOLDS(0, "\0\0\0\x0cjP  \r\n\x87\n") || HOLDS(0, "\xff\x4f\xff\x51"))
        return JP2;
    if (HOLDS(0, "\0\0\0\x0cJXL \r\n\x87\n") || HOLDS(0, "\xff\x0a"))
        return JXL;
    if (HOLDS(0, "8BPS\0\1"))
        return PSD;
    if (HOLDS(0, "qoif"))
        return QOI;
    return HOLDS(4, "ftyp") ? kind_by_brand(head, size) : NO_KIND;
}

const char *image_kind_of(const uint8_t *head, size_t size)
{
    return kinds[kind_by_content(head, size)].name;
}

/* Each of `endings` is a dot and a word in lower case. The word's first letter rules out most. */
static bool ends_with_any(const char *name, const char *const *endings, size_t count)
{
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < count && endings[i]; i++) {
        if ((dot[1] | ' ') == endings[i][1] && strcasecmp(dot, endings[i]) == 0)
            return true;
    }
    return false;
}

static enum image_name class_within(const struct kind *kind, const char *name)
{
    if (ends_with_any(name, kind->loaded_names, COUNT_OF(kind->loaded_names)))
        return LOADED_IMAGE_NAME;
    if (ends_with_any(name, kind->skipped_names, COUNT_OF(kind->skipped_names)))
        return SKIPPED_IMAGE_NAME;
    return NOT_AN_IMAGE_NAME;
}

static const struct kind *kind_by_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    const struct kind *kind = kinds;
    while (kind->name && class_within(kind, dot ? dot : "") == NOT_AN_IMAGE_NAME)
        kind++;
    return kind;
}

enum image_name image_name_class(const char *name)
{
    return class_within(kind_by_name(name), name);
}

static void explain_no_image(struct decoding *decoding)
{
    const uint8_t *head = decoding->bytes;
    const size_t size = min_u64(decoding->size, HEAD_SIZE);
    const char *meaning = container_unsupported_type(head, size);
    if (!meaning)
        meaning = other_unsupported_type(head, size);
    /* Advice follows a semicolon. Only the advice on Git LFS applies to an image. */
    const int length = meaning ? (int)strcspn(meaning, strstr(meaning, "LFS") ? "" : ";") : 0;
    if (size == 0)
        stop_decoding(decoding, RULE_IMAGE_CORRUPT, "the image is empty: it has 0 bytes");
    else if (HOLDS(0, "\0\5\x16\7"))
        stop_decoding(decoding, RULE_LITTER,
                      "this is no image, but the AppleDouble metadata that macOS puts beside one");
    else if (HOLDS(0, "\x1f\x8b\x08") || HOLDS(0, "\x28\xb5\x2f\xfd"))
        stop_decoding(decoding, RULE_IMAGE_CORRUPT, "this is no image, but a compressed file");
    else if (meaning)
        stop_decoding(decoding, RULE_IMAGE_CORRUPT, "this is no image, but %.*s", length, meaning);
    else if (all_zero(head, size))
        stop_decoding(decoding, RULE_IMAGE_CORRUPT, "this is no image: it starts with zeros alone");
    else if (HOLDS(1, "PNG"))
        stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                      "the PNG signature is damaged, as by a transfer in text mode");
    else
        stop_decoding(decoding, RULE_IMAGE_CORRUPT,
                      "this is no image: its first bytes are those of no known kind");
}

/* AVIF and JPEG 2000 files are runs of boxes, each of which starts with its size. */
static bool ends_inside_box(const struct decoding *decoding)
{
    const uint8_t *head = decoding->bytes;
    const size_t size = decoding->size;
    if (!HOLDS(4, "ftyp") && !HOLDS(4, "jP  "))
        return false;
    for (size_t at = 0; size - at >= 8;) {
        load_bytes(decoding, at, 8);
        const size_t box = load_be32(head + at);
        if (box < 8) /* It runs to the end of the file, or its size has 64 bits. */
            return false;
        if (box > size - at)
            return HOLDS(at + 4, "meta") || HOLDS(at + 4, "mdat") || HOLDS(at + 4, "jp2");
        at += box;
    }
    return false;
}

static void leave_undecoded(struct decoding *decoding, const struct kind *kind)
{
    if (ends_inside_box(decoding))
        stop_as_truncated(decoding, "short of the length in its header");
    if (kind->pillow_lacks_it)
        image_report(decoding, RULE_IMAGE_UNLOADABLE, "Pillow cannot open %s images", kind->name);
    image_report(decoding, RULE_UNREAD_DATA, "%s images are not decoded", kind->name);
}

static void reset_buffer(struct buffer *buffer)
{
    if (buffer->failed || buffer->capacity > MAX_KEPT_BUFFER)
        buffer_free(buffer);
    buffer->size = 0;
}

static bool decode_any_kind(struct decoding *decoding, const char *name)
{
    const struct kind *kind = &kinds[kind_by_content(decoding->bytes, decoding->size)];
    struct image *image = decoding->image;
    *image = (struct image){.kind = kind->name, .orientation = 1};
    if (!kind->name) {
        explain_no_image(decoding);
        return true;
    }
    if (kind->decode) {
        /* Some libraries report a lack of memory as a corrupt file. */
        errno = 0;
        kind->decode(decoding);
        decoding->lacks_memory |= errno == ENOMEM && image->finding_count > 0;
        end_picture(decoding);
        finish_orientation(decoding);
    } else {
        leave_undecoded(decoding, kind);
    }
    const struct kind *named = name ? kind_by_name(name) : kind;
    if (named->name && named != kind)
        image_report(decoding, RULE_WRONG_EXTENSION, "the name says %s, but the content is %s",
                     named->name, kind->name);
    return !decoding->lacks_memory;
}

bool image_decode(struct image_decoder *decoder, const uint8_t *bytes, size_t size,
                  const char *name, enum image_need need, struct image *image)
{
    reset_buffer(&decoder->pixels);
    reset_buffer(&decoder->scratch);
    reset_buffer(&decoder->row);
    reset_buffer(&decoder->thumbnail);
    if (decoder->jpeg_tables.failed)
        buffer_free(&decoder->jpeg_tables);
    struct decoding decoding = {
        .bytes = bytes, .size = size, .need = need, .image = image, .decoder = decoder};
    return decode_any_kind(&decoding, name);
}

bool image_read_header(int fd, uint64_t start, size_t size, const char *name, struct image *image)
{
    struct partial_file file = {.fd = fd, .start = start, .bytes = malloc(max_u64(size, 1))};
    if (!file.bytes)
        return false;
    struct image_decoder decoder = {0};
    struct decoding decoding = {.bytes = file.bytes,
                                .size = size,
                                .partial = &file,
                                .need = NEED_HEADER,
                                .image = image,
                                .decoder = &decoder};
    load_bytes(&decoding, 0, HEAD_SIZE);
    const bool has_memory = decode_any_kind(&decoding, name);
    image_decoder_free(&decoder);
    free(file.bytes);
    return has_memory && !file.failed;
}

void image_decoder_free(struct image_decoder *decoder)
{
    buffer_free(&decoder->pixels);
    buffer_free(&decoder->scratch);
    buffer_free(&decoder->row);
    buffer_free(&decoder->thumbnail);
    buffer_free(&decoder->jpeg_tables);
}
