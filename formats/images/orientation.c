/* Finds which way up an image is. As in Pillow, XMP counts only where EXIF is silent. */
#include "formats/images/decoding.h"

enum {
    ORIENTATION_TAG = 0x0112,
    ENTRY_SIZE = 12,
    SHORT_TYPE = 3,
    LONG_TYPE = 4,
};

static uint32_t load_number(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    if (size == 2)
        return is_big_endian ? load_be16(bytes) : load_le16(bytes);
    return is_big_endian ? load_be32(bytes) : load_le32(bytes);
}

void read_exif(struct decoding *decoding, const uint8_t *bytes, size_t size)
{
    static const char prefix[] = "Exif\0";
    while (size >= sizeof prefix && memcmp(bytes, prefix, sizeof prefix) == 0) {
        bytes += sizeof prefix;
        size -= sizeof prefix;
    }
    if (size < 8 || (memcmp(bytes, "II*\0", 4) != 0 && memcmp(bytes, "MM\0*", 4) != 0))
        return;
    const bool is_big_endian = bytes[0] == 'M';
    size_t at = load_number(bytes + 4, 4, is_big_endian);
    if (at > size - 2)
        return;
    size_t entries = load_number(bytes + at, 2, is_big_endian);
    for (at += 2; entries > 0 && size - at >= ENTRY_SIZE; entries--, at += ENTRY_SIZE) {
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

void settle_orientation(struct decoding *decoding)
{
    static const char *const turns[] = {
        [2] = "mirrored left to right", [3] = "turned by 180 degrees",
        [4] = "mirrored top to bottom", [5] = "transposed",
        [6] = "turned clockwise",       [7] = "transposed and turned by 180 degrees",
        [8] = "turned anticlockwise",
    };
    const int orientation =
        decoding->exif_orientation ? decoding->exif_orientation : decoding->xmp_orientation;
    if (orientation < 2 || orientation > 8)
        return;
    decoding->image->orientation = orientation;
    note_flaw(decoding, RULE_EXIF_ROTATION, "orientation %d says that the image is to be %s",
              orientation, turns[orientation]);
}
