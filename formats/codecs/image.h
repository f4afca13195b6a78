/* Decodes an image file that lies in memory, and says what is wrong with it. Its content decides
 * its kind. The pixels are Pillow's, except that deep samples and further bands are kept. */
#ifndef FORMATS_CODECS_IMAGE_H
#define FORMATS_CODECS_IMAGE_H

#include "kernels/pixels/pixels.h"
#include "kernels/rules.h"

/* Pillow warns above the first and refuses above the second. */
#define LARGE_IMAGE_PIXELS 89478485
#define MAX_IMAGE_PIXELS (2 * (uint64_t)LARGE_IMAGE_PIXELS)
#define MAX_DECODED_IMAGE GIB

enum {
    MAX_IMAGE_FLAWS = 12,
};

enum image_need {
    NEED_HEADER,  /* The size, channels, dtype and orientation that NEED_PIXELS would give. */
    NEED_VERDICT, /* All flaws. A JPEG is decoded at 1/8 scale. */
    NEED_PIXELS,  /* Grey, RGB or a TIFF's bands. Alpha is dropped and palettes are applied. */
    NEED_INDICES, /* Of a mask: one channel, with a palette's indices as they are. */
};

struct image_flaw {
    enum rule rule;
    char message[200];
};

struct image {
    const char *kind; /* "JPEG"; NULL if it is no image. */
    bool is_sized;    /* The picture's size, channels and dtype are known. */
    /* As stored, not turned, and in a dtype that holds every sample exactly. `bytes` is NULL unless
     * it was decoded in full, and lasts until the decoder's next use. */
    struct picture picture;
    int orientation;                          /* EXIF's, from 1 to 8. */
    bool is_constant;                         /* All pixels are equal. Not set for NEED_HEADER. */
    struct image_flaw flaws[MAX_IMAGE_FLAWS]; /* At most one for each rule. */
    size_t flaw_count;
};

/* One thread's. Starts as zeros. */
struct image_decoder {
    struct buffer pixels, scratch, row;
};

/* `name` is held against the kind, and may be NULL. Returns false only without memory. */
bool image_decode(struct image_decoder *decoder, const uint8_t *bytes, size_t size,
                  const char *name, enum image_need need, struct image *image);
void image_decoder_free(struct image_decoder *decoder);
/* Gives what image_decode() gives for NEED_HEADER, from the `size` bytes of `fd` that begin at
 * `start`. It reads only the parts that it needs. Returns false if a read or an allocation fails.
 */
bool image_read_header(int fd, uint64_t start, size_t size, const char *name, struct image *image);

/* By the signature, of kinds that are not decoded too. Returns NULL if it is no image. */
const char *image_kind_of(const uint8_t *head, size_t size);

enum image_name {
    NOT_AN_IMAGE_NAME,
    LOADED_IMAGE_NAME,  /* torchvision's ImageFolder takes it. */
    SKIPPED_IMAGE_NAME, /* Such as .gif and .jfif. */
};

enum image_name image_name_class(const char *name);

#endif
