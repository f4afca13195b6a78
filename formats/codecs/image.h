/* Decodes an image file that lies in memory, and says what is wrong with it. Its content decides
 * its kind. The pixels are Pillow's, except that deep samples and further bands are kept. */
#ifndef FORMATS_CODECS_IMAGE_H
#define FORMATS_CODECS_IMAGE_H

#include "base/memory_budget.h"
#include "kernels/pixels/pixels.h"
#include "kernels/rules.h"

/* Pillow warns above the first limit and refuses above the second. */
#define LARGE_IMAGE_PIXELS 89478485
#define MAX_IMAGE_PIXELS (2 * (uint64_t)LARGE_IMAGE_PIXELS)
#define MAX_DECODED_IMAGE GIB

enum {
    MAX_IMAGE_FINDINGS = 12,
};

enum image_need {
    NEED_HEADER,  /* Only the size, channels, dtype and orientation. */
    NEED_VERDICT, /* All findings. A JPEG gives a thumbnail and no pixels. */
    NEED_PIXELS,  /* Grey, RGB or a TIFF's bands. Alpha is dropped and palettes are applied. */
    NEED_INDICES, /* For masks: one channel, in which palette indices are kept. */
    NEED_COLOURS, /* For masks: like NEED_PIXELS, but a lossy file is refused. */
};

struct image_finding {
    enum rule rule;
    char message[200];
};

struct image {
    const char *kind; /* Such as "JPEG", or NULL if the file is not an image. */
    bool is_sized;    /* The picture's size, channels and dtype are known. */
    /* The pixels, not rotated, in a dtype that holds every sample exactly. `bytes` is NULL unless
     * the image was decoded in full, and is valid until the decoder's next use. */
    struct picture picture;
    /* The mean brightness of each block of 8 by 8 pixels, not rotated. Only a JPEG that is neither
     * CMYK nor lossless has one, for NEED_VERDICT. It is valid until the decoder's next use. */
    struct picture thumbnail;
    bool was_walked;  /* The JPEG's scans were verified without libjpeg. */
    bool is_rgb;      /* The file stores three colours, and no grey or palette. */
    int orientation;  /* The EXIF orientation, from 1 to 8. */
    bool is_constant; /* All pixels are equal. Not set for NEED_HEADER. */
    struct image_finding findings[MAX_IMAGE_FINDINGS]; /* At most one for each rule. */
    size_t finding_count;
};

/* The buffers of one thread. Starts as zeros. */
struct image_decoder {
    struct buffer pixels, scratch, row, thumbnail;
    struct buffer jpeg_tables; /* These are kept from file to file. */
    size_t unwalked_jpegs;     /* How many sound JPEGs in a row libjpeg had to read. */
    /* Optional. A decoder adds to this before it uses memory that grows with the picture. */
    struct memory_hold *hold;
};

/* The extension of `name`, if given, is compared with the content. Fails only without memory,
 * or if the job is cancelled while the decoder waits for some. */
bool image_decode(struct image_decoder *decoder, const uint8_t *bytes, size_t size,
                  const char *name, enum image_need need, struct image *image);
void image_decoder_free(struct image_decoder *decoder);
/* Gives what image_decode() gives for NEED_HEADER, from the `size` bytes of `fd` that begin at
 * `start`. It reads only the parts that it needs. Returns false if a read or an allocation fails.
 */
bool image_read_header(int fd, uint64_t start, size_t size, const char *name, struct image *image);

/* Names the kind by its signature, even if it has no decoder. Returns NULL for other files. */
const char *image_kind_of(const uint8_t *head, size_t size);

enum image_name {
    NOT_AN_IMAGE_NAME,
    LOADED_IMAGE_NAME,  /* torchvision's ImageFolder takes it. */
    SKIPPED_IMAGE_NAME, /* ImageFolder skips it, as it does .gif and .jfif. */
};

enum image_name image_name_class(const char *name);

#endif
