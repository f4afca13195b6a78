/* Reads an image's orientation. As in Pillow, XMP counts only if EXIF gives no orientation.
 *
 * libexif is not used, because it misses orientations that Pillow applies: those that lie over
 * 64 KiB into the EXIF data of a PNG or WebP, and those after a header whose 42 is byte-swapped.
 * It also gives no error for the EXIF data on which Pillow raises an exception. */
#include "formats/codecs/decoding.h"

enum {
    ORIENTATION_TAG = 0x0112,
    SHORT_TYPE = 3,
    LONG_TYPE = 4,
};

/* Pillow raises an exception on any other start. It ignores damage after these 8 bytes. */
static bool starts_as_tiff(const uint8_t *bytes, size_t size)
{
    static const char starts[][5] = {"II*\0", "MM\0*", "II\0*", "MM*\0", "MM\0+"};
    for (size_t i = 0; size >= 8 && i < COUNT_OF(starts); i++) {
        if (memcmp(bytes, starts[i], 4) == 0)
            return true;
    }
    return false;
}

void read_exif(struct decoding *decoding, const uint8_t *bytes, size_t size)
{
    static const char prefix[] = "Exif\0";
    while (size >= sizeof prefix && memcmp(bytes, prefix, sizeof prefix) == 0) {
        bytes += sizeof prefix;
        size -= sizeof prefix;
    }
    decoding->has_broken_exif = size > 0 && !starts_as_tiff(bytes, size);
    if (size == 0 || decoding->has_broken_exif)
        return;
    const bool is_big_endian = bytes[0] == 'M';
    size_t at = load_number(bytes + 4, 4, is_big_endian);
    if (at > size - 2)
        return;
    size_t entries = load_number(bytes + at, 2, is_big_endian);
    for (at += 2; entries > 0 && size - at >= TIFF_ENTRY_SIZE; entries--, at += TIFF_ENTRY_SIZE) {
        const uint32_t type = load_number(bytes + at + 2, 2, is_big_endian);
        if (load_number(bytes + at, 2, is_big_endian) != ORIENTATION_TAG ||
            (type != SHORT_TYPE && type != LONG_TYPE))
            continue;
        const uint32_t value =
            load_number(bytes + at + 8, type == LONG_TYPE ? 4 : 2, is_big_endian);
        decoding->exif_orientation = value >= 1 && value <= 8 ? (int)value : 1;
    }
}

void read_xmp(struct decoding *decoding, const uint8_t *bytes, size_t size)
{
    static const char *const openings[] = {"tiff:Orientation=\"", "tiff:Orientation>"};
    for (size_t i = 0; i < COUNT_OF(openings) && size > 0; i++) {
        const size_t length = strlen(openings[i]);
        const uint8_t *found = memmem(bytes, size - 1, openings[i], length);
        if (found && found[length] >= '1' && found[length] <= '8')
            decoding->xmp_orientation = found[length] - '0';
    }
}

void finish_orientation(struct decoding *decoding)
{
    static const char *const turns[] = {
        [2] = "mirrored left to right", [3] = "turned by 180 degrees",
        [4] = "mirrored top to bottom", [5] = "transposed",
        [6] = "turned clockwise",       [7] = "transposed and turned by 180 degrees",
        [8] = "turned anticlockwise",
    };
    if (decoding->has_broken_exif && !decoding->hides_broken_exif)
        image_report(decoding, RULE_IMAGE_UNLOADABLE,
                     "the EXIF data cannot be parsed, so Pillow's getexif raises an exception");
    const int orientation =
        decoding->exif_orientation ? decoding->exif_orientation : decoding->xmp_orientation;
    if (orientation < 2 || orientation > 8)
        return;
    decoding->image->orientation = orientation;
    image_report(decoding, RULE_EXIF_ROTATION, "orientation %d says that the image is to be %s",
                 orientation, turns[orientation]);
}
